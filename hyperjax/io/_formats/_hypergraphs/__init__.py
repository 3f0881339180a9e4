"""The text formats that hold a hypergraph."""
