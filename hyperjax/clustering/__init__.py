"""Labels from a hypergraph."""

from hyperjax.clustering._result import Clustering
from hyperjax.clustering._spectral import bethe_hessian, bp_spectral, nb_spectral

__all__ = ["Clustering", "bethe_hessian", "bp_spectral", "nb_spectral"]
