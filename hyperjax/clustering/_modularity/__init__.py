"""Modularity, and Louvain's method."""
