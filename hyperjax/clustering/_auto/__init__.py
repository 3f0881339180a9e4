"""The policy by which `cluster` chooses among the algorithms."""
