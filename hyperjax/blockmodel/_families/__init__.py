"""The families of affinity functions."""
