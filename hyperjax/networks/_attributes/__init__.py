"""The attributes and metadata that a network carries and never computes with."""
