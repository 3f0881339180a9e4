"""The attributes and metadata that a hypergraph carries and never computes with."""
