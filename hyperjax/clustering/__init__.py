"""Labels from a hypergraph."""

from hyperjax.clustering._agreement import adjusted_rand_index
from hyperjax.clustering._cluster import cluster
from hyperjax.clustering._groups import Groups
from hyperjax.clustering._learning import learn
from hyperjax.clustering._louvain import LouvainClustering, clique_louvain, louvain
from hyperjax.clustering._marginals import Marginals
from hyperjax.clustering._modularity import modularity
from hyperjax.clustering._modularity_estimate import estimate_modularity
from hyperjax.clustering._modularity_parameters import Penalty
from hyperjax.clustering._propagation import belief_propagation
from hyperjax.clustering._result import Clustering
from hyperjax.clustering._spectral import bethe_hessian, bp_spectral, nb_spectral

__all__ = [
    "Clustering",
    "Groups",
    "LouvainClustering",
    "Marginals",
    "Penalty",
    "adjusted_rand_index",
    "belief_propagation",
    "bethe_hessian",
    "bp_spectral",
    "clique_louvain",
    "cluster",
    "estimate_modularity",
    "learn",
    "louvain",
    "modularity",
    "nb_spectral",
]
