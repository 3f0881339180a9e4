"""Belief propagation, and learning a model by EM."""
