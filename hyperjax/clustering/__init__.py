"""Labels from a hypergraph."""

from hyperjax.clustering._agreement import adjusted_rand_index
from hyperjax.clustering._louvain import LouvainClustering, clique_louvain, louvain
from hyperjax.clustering._modularity import modularity
from hyperjax.clustering._modularity_estimate import estimate_modularity
from hyperjax.clustering._modularity_parameters import Penalty
from hyperjax.clustering._result import Clustering
from hyperjax.clustering._spectral import bethe_hessian, bp_spectral, nb_spectral

__all__ = [
    "Clustering",
    "LouvainClustering",
    "Penalty",
    "adjusted_rand_index",
    "bethe_hessian",
    "bp_spectral",
    "clique_louvain",
    "estimate_modularity",
    "louvain",
    "modularity",
    "nb_spectral",
]
