"""How often the fits' 95% intervals hold the truth: `python -m benchmarks.coverage [CASE ...]`."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

import hyperjax as hj
from benchmarks.timing import Rows, print_tables
from hyperjax import fitting
from hyperjax.centrality import Exponents, node_edge, node_layer

SAMPLES = 100
_rng = np.random.default_rng(0)
H = hj.Hypergraph.from_edges([_rng.choice(60, _rng.integers(2, 9), False) for _ in range(100)])
M = hj.Multiplex.from_edges(_rng.integers(0, [40, 40, 3], (150, 3)))


def judged(network, result, comparisons: int | None, seed: int):
    """Bradley–Terry verdicts on random pairs, or with None a Plackett–Luce ranking of all."""
    rng, logs = np.random.default_rng(seed), np.log(result.nodes)
    if comparisons is None:
        return np.argsort(-3 * logs / logs.std() - rng.gumbel(size=len(logs))).tolist()
    pairs = np.array([rng.choice(len(logs), 2, replace=False) for _ in range(comparisons)])
    seen = 3 * logs[pairs] / logs.std() + rng.gumbel(size=pairs.shape)
    return fitting.comparison_loss(network, np.take_along_axis(pairs, np.argsort(-seen), 1))


def exponents(f_psi, g_phi, comparisons, seed):
    truth = node_edge(H, Exponents(f=f_psi, phi=g_phi, psi=1))
    return fitting.fit_exponents(H, judged(H, truth, comparisons, seed)), [f_psi, g_phi]


def pq(p, q, comparisons, seed):
    return fitting.fit_pq(M, judged(M, node_layer(M, p, q), comparisons, seed)), [p, q]


def layers(comparisons, seed):
    truth = node_layer(M.with_weights(layers=(weights := [0.5, 1, 1.5])))
    return fitting.fit_layer_weights(M, judged(M, truth, comparisons, seed)), weights


def blocks(labels, by, seed):
    model = hj.blockmodel.planted({2: 5, 3: 5}, {2: 0.2, 3: 0.55})
    h, groups = model.sample(600, seed)
    truth = np.asarray(model.blocks().stacked)
    fitted = fitting.fit_blocks(h, dict(enumerate(groups[:labels])) or None, by=by)
    return fitted, [*np.trace(truth, axis1=1, axis2=2), *truth.ravel()]


CASES = {
    "prediction": partial(blocks, 120, "prediction"),
    "exponents": partial(exponents, 1.2, 0.6, 200),
    "linear": partial(exponents, 1, 1, None),
    "pq": partial(pq, 3, 1.5, 200),
    "layers": partial(layers, None),
    "labelled": partial(blocks, 120, "likelihood"),
    "unlabelled": partial(blocks, 0, "likelihood"),
}


def covered(case: Callable, seed: int) -> dict:
    """Return, for each estimate in one sample, whether its interval holds the truth."""
    fitted, truth = case(seed)
    return dict(abs(fitted.estimates - truth) <= 1.96 * fitted.standard_errors)


def coverage(case: Callable) -> Rows:
    samples = [covered(case, seed) for seed in range(SAMPLES)]
    for name in samples[0]:
        yield (name,), {f"of {SAMPLES}": sum(sample[name] for sample in samples)}


if __name__ == "__main__":
    print_tables({name: partial(coverage, case) for name, case in CASES.items()}, sys.argv[1:])
