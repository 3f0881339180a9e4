"""Benchmarks, and the baselines and data that the tests share."""
