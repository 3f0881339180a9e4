"""The text formats that hold a multiplex."""
