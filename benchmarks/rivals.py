"""What a capable user would write in NumPy and SciPy for the tensor and flattened centralities."""

from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import eigs, eigsh

import hyperjax as hj


def tensor_iterates(members: np.ndarray, weights: np.ndarray, p: float) -> Iterator[np.ndarray]:
    """The power iteration, on an array with one edge a column. For Z it needs a shift."""
    count, flat = members.max() + 1, members.ravel()
    x = np.full(count, 1 / count)
    while True:
        entries = x[members]
        products = weights * entries.prod(0)
        sums = np.bincount(flat, np.tile(products, len(members)), count)
        x = (sums / x) ** (1 / (p - 1)) if p >= len(members) else sums ** (1 / p)
        x = np.maximum(x / x.sum(), 1e-100)
        yield x


def assemblers(h: hj.Hypergraph) -> dict[str, Callable[[], sp.sparray]]:
    """Each starts from the incidence matrix in CSR form."""
    incidence, weights = h.incidence_matrix(), np.asarray(h.edge_weights, float)
    sizes = np.asarray(h.sizes)

    def clique(weights: np.ndarray) -> sp.sparray:
        matrix = incidence @ sp.diags_array(weights) @ incidence.T
        matrix.setdiag(0)
        return matrix

    def average() -> sp.sparray:
        sums, counts = clique(weights), clique(np.ones(len(weights)))
        sums.data /= np.maximum(counts.data, 1)
        return sums

    def star() -> sp.sparray:
        block = incidence @ sp.diags_array(weights)
        return sp.block_array([[None, block], [block.T, None]], format="csr")

    return {
        "clique": lambda: clique(weights),
        "connectivity": lambda: clique(weights / np.maximum(sizes - 1, 1)),
        "clique_average": average,
        "star": star,
    }


def arcs(m: hj.Multiplex) -> tuple[np.ndarray, np.ndarray]:
    """One (source, target, layer) a row, with undirected links both ways; and their weights."""
    targets, sources, layers = m._columns
    links, weights = np.column_stack([sources, targets, layers]), np.asarray(m.edge_weights, float)
    back = (sources != targets) & (not m.directed)
    links = np.concatenate([links, links[back][:, [1, 0, 2]]])
    return links.astype(np.int64), np.concatenate([weights, weights[back]])


def multiplex_assemblers(m: hj.Multiplex) -> dict[str, Callable[[], sp.sparray]]:
    """Each starts from arrays of links."""
    links, weights = arcs(m)
    (sources, targets, layers), n = links.T.copy(), m.num_nodes

    def supra() -> sp.sparray:
        ends = layers * n + targets, layers * n + sources
        between = sp.kron(1 - np.eye(m.num_layers), sp.eye_array(n), format="csr")
        return sp.csr_array((weights, ends), shape=between.shape) + between

    return {
        "aggregate": lambda: sp.csr_array((weights, (targets, sources)), shape=(n, n)),
        "supra": supra,
    }


def arpack(matrix: sp.sparray, symmetric: bool, tol: float) -> np.ndarray:
    solve, which = (eigsh, "LA") if symmetric else (eigs, "LR")
    return abs(solve(matrix, 1, which=which, v0=np.ones(matrix.shape[0]), tol=tol)[1][:, 0])
