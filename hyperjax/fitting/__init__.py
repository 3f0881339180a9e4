"""Losses, sensitivities and fits."""
