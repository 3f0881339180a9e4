"""The machinery that solves every centrality's equation."""
