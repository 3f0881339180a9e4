"""The hypergraph, and the ways to build and reshape one."""
