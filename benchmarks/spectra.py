"""The eigensolver and the sampler.

    python -m benchmarks.spectra [eigs sampling]

`eigs` runs under x64, beside ARPACK on the assembled matrix at the loosest tolerance that gives it
as small a residual. `sampling` runs in float32.
"""

import sys
import tracemalloc
from collections.abc import Iterator
from functools import partial

import jax
import numpy as np
import scipy.sparse.linalg as arpack
from sklearn.metrics import adjusted_rand_score

import hyperjax as hj
from benchmarks import baselines, datasets
from benchmarks.timing import Rows, median_times, print_tables

DEGREES = {2: 5, 3: 5}
WITHIN = [(0.65, 0.40), (0.68, 0.44), (0.32, 0.44), (0.25, 0.25), (0.28, 0.49), (0.72, 0.49)]


def planted_model(p2: float, p3: float) -> hj.blockmodel.Blockmodel:
    return hj.blockmodel.planted(DEGREES, {2: p2, 3: p3})


def told_the_parameters(model: hj.blockmodel.Blockmodel, h: hj.Hypergraph, labels) -> float:
    """The score of the better of two eigenvectors of the Bethe Hessian with the true λ_k."""
    t = {k: 2 * block[0, 0] / np.sqrt(model.snr()) for k, block in model.blocks().items()}
    matrix = hj.nonbacktracking.bethe_hessian(h, t).to_scipy()
    vectors = arpack.eigsh(matrix, 2, which="SA", tol=1e-4, v0=np.ones(h.num_nodes))[1]
    return max(adjusted_rand_score(labels, vector > 0) for vector in vectors.T)


def with_blocks() -> Iterator[tuple[str, hj.Hypergraph, hj.networks.BySize]]:
    model = planted_model(0.72, 0.49)
    yield "planted, 100,000 nodes", model.sample(100_000)[0], model.blocks()
    if datasets.FOLDER:
        h = datasets.load(name := "SN-congress-bills").merge_duplicates("one").with_sizes(2, 25)
        yield "Senate bills", h, hj.blockmodel.estimate_blocks(h, datasets.labels(name, h))


def against_arpack(op: hj.solvers.Operator, matrix) -> dict:
    call = partial(hj.solvers.eigs, k=2, tol=1e-8)
    ours = call(op)
    residual = max(np.max(ours.residuals / abs(ours.values)), 1e-12)
    rival = partial(arpack.eigs, matrix, 2, v0=np.random.default_rng(0).random(matrix.shape[0]))
    for tol in 0.1 ** np.arange(6, 14, 0.5):
        values, vectors = rival(tol=tol)
        if np.max(np.linalg.norm(matrix @ vectors / values - vectors, axis=0)) <= residual:
            break
    np.testing.assert_allclose(np.sort(abs(values)), np.sort(abs(ours.values)), rtol=1e-6)
    times = median_times(ours=partial(call, op), rival=partial(rival, tol=tol))

    tracemalloc.start()
    rival(tol=tol)
    theirs = tracemalloc.get_traced_memory()[1]
    theirs += matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
    tracemalloc.stop()
    use = jax.jit(call).lower(op).compile().memory_analysis()
    memory = use.argument_size_in_bytes + use.temp_size_in_bytes + use.output_size_in_bytes
    row = {"products": ours.steps, "ms": 1e3 * times["ours"], "MB": memory / 1e6}
    return row | {"ratio": times["rival"] / times["ours"], "memory ratio": theirs / memory}


def eigs() -> Rows:
    with jax.enable_x64(True):
        for name, h, blocks in with_blocks():
            edges = datasets.edges_of(h)
            assemble = partial(baselines.assembled_reduced_jacobian, edges, h.num_nodes)
            ones = dict.fromkeys(blocks, np.ones((1, 1)))
            yield (name, "B"), against_arpack(hj.nonbacktracking.operator(h), assemble(ones))
            matrix = assemble({k: np.asarray(block) for k, block in blocks.items()})
            yield (name, "J"), against_arpack(hj.nonbacktracking.bp_operator(h, blocks), matrix)


def sampling() -> Rows:
    sample = partial(planted_model(0.72, 0.49).sample, 1_000_000)
    for reduced in False, True:
        op = hj.nonbacktracking.operator(sample()[0], reduced)
        product = partial(op.__matmul__, np.ones(op.shape[0], np.float32))
        product()
        times = median_times(sample=sample, product=product)
        row = {"seconds": times["sample"], "in products": times["sample"] / times["product"]}
        yield ("B′" if reduced else "B",), row


if __name__ == "__main__":
    print_tables({each.__name__: each for each in (eigs, sampling)}, sys.argv[1:])
