"""Labels from a hypergraph."""

from hyperjax.clustering._agreement import adjusted_rand_index
from hyperjax.clustering._auto._cluster import cluster
from hyperjax.clustering._auto._families import best_blockmodel
from hyperjax.clustering._auto._groups import Groups
from hyperjax.clustering._modularity._estimate import estimate_modularity
from hyperjax.clustering._modularity._louvain import LouvainClustering, clique_louvain, louvain
from hyperjax.clustering._modularity._modularity import Penalty, modularity
from hyperjax.clustering._propagation._belief_propagation import belief_propagation, known_groups
from hyperjax.clustering._propagation._em import learn
from hyperjax.clustering._propagation._marginals import Marginals
from hyperjax.clustering._result import Clustering, checked_count, require_clusterable
from hyperjax.clustering._spectral._spectral import bethe_hessian, bp_spectral, nb_spectral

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
