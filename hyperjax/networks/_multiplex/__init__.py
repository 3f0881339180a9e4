"""The multiplex, and the ways to build one."""
