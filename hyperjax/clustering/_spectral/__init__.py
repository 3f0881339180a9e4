"""The spectral clusterings."""
