"""The loop that minimises a loss."""
