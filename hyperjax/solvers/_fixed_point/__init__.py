"""The guarded Anderson iteration, and the derivatives of its fixed points."""
