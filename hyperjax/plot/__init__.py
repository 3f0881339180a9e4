"""Pictures. Each function draws on `ax`, or on a new figure, and returns the Axes.

They need matplotlib, which the `plot` extra installs.
"""

from hyperjax.plot._hypergraph import hypergraph
from hyperjax.plot._phase_diagram import phase_diagram
from hyperjax.plot._progress import convergence, losses
from hyperjax.plot._rankings import comparison, ranking, sweep
from hyperjax.plot._spectrum import embedding, spectrum

__all__ = [
    "comparison",
    "convergence",
    "embedding",
    "hypergraph",
    "losses",
    "phase_diagram",
    "ranking",
    "spectrum",
    "sweep",
]
