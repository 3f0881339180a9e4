"""How well, and how fast, the models are fitted: `python -m benchmarks.fitting [TABLE ...]`."""

import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from scipy.stats import kendalltau

import hyperjax as hj
from benchmarks import datasets, unrolled
from benchmarks.timing import Rows, median_times, print_tables
from hyperjax import fitting
from hyperjax.centrality import Exponents, node_edge, node_layer

SCHOOL, WALMART = "contact-high-school-classes", "walmart-trips"
HIDDEN = [(1, 0.6, 2, 0.4), (2, 0.4, 1, 1), (0.5, 1, 5, 0.35), (1.5, 1.2, 0.4, 1.1)]
STARTS = [None, "linear", "max", Exponents(0.2, 0.3, 0.5, 1)]


def rivals(h):
    presets = {name: node_edge(h, name).nodes for name in ("linear", "log-exp", "max")}
    return {**presets, "degree": h.degrees}


def taus(scores, truth, among=slice(None)):
    return {name: kendalltau(np.asarray(x)[among], truth[among])[0] for name, x in scores.items()}


def recovery() -> Rows:
    """The largest error of an identifiable combination, over the hidden values and the starts."""
    for name in SCHOOL, WALMART:
        h, errors = datasets.load(name), []
        for f, g, phi, psi in [*HIDDEN, (1, 1, 1, 1)]:
            loss = fitting.score_loss(h, node_edge(h, Exponents(f, g, phi, psi)))
            fits = (fitting.fit_exponents(h, loss, start=start) for start in STARTS)
            errors += [abs(each.estimates - [f * psi, g * phi, g]).max() for each in fits]
        yield (name,), {"fits": len(errors), "largest error": max(errors)}
    m, errors = datasets.read_multiplex("eu-air"), []
    for hidden in (2, 2.1), (3, 1.5), (1.5, 6), (5, 4):
        loss = fitting.score_loss(m, node_layer(m, *hidden))
        fits = (fitting.fit_pq(m, loss, p=p, q=q) for p, q in [(2, 3), (1.3, 20), (6, 1)])
        errors += [abs(each.estimates - [*hidden]).max() for each in fits]
    yield ("eu-air",), {"fits": len(errors), "largest error": max(errors)}


def noisy_comparisons(h, scores, count, rng):
    """Random pairs, judged by the Bradley–Terry model. About one verdict in eight is wrong."""
    pairs = np.array([rng.choice(h.num_nodes, 2, replace=False) for _ in range(count)])
    logs = np.log(scores)
    seen = 3 * logs[pairs] / logs.std() + rng.gumbel(size=pairs.shape)
    return np.asarray(h.node_names)[np.take_along_axis(pairs, np.argsort(-seen), 1)]


def comparisons() -> Rows:
    """Kendall's τ with the hidden ranking. That of the fit is the lowest of five samples."""
    for name in SCHOOL, WALMART:
        h = datasets.load(name)
        others = rivals(h)
        for hidden in HIDDEN:
            truth, found = np.asarray(node_edge(h, Exponents(*hidden)).nodes), {}
            for seed in range(5):
                pairs = noisy_comparisons(h, truth, 500, np.random.default_rng(seed))
                found[seed] = fitting.fit_exponents(
                    h, fitting.comparison_loss(h, pairs)
                ).result.nodes
            yield (
                (name, str(hidden)),
                {"fit": min(taus(found, truth).values()), **taus(others, truth)},
            )


def tags() -> Rows:
    """From one part of the questions, each tag's use in the rest. Half of the tags are held out."""
    whole = datasets.load("tags-math-sx")
    first = np.arange(whole.num_edges) < whole.num_edges // 2
    splits = {"by position": first, "at random": np.random.default_rng(0).permutation(first)}
    for split, past in splits.items():
        h = whole.with_weights(past).merge_duplicates().largest_component()
        use = np.asarray(whole.with_weights(~past).degrees)[whole.node_index(h.node_names)]
        seen, unseen = np.array_split(np.random.default_rng(1).permutation(h.num_nodes), 2)
        names = np.asarray(h.node_names)
        ranking = [names[seen][use[seen] == count].tolist() for count in np.unique(use[seen])[::-1]]
        fitted = fitting.fit_exponents(h, ranking)
        scores = {"fit": fitted.result.nodes, **rivals(h)}
        yield (split,), {**fitted.estimates, **taus(scores, use, unseen)}


def blocks() -> Rows:
    """The largest error of each λ_k, and its mean standard error, over five samples."""
    degrees, truth = {2: 5, 3: 5}, np.array([-0.44, 0.32])
    model = hj.blockmodel.planted(degrees, {2: 0.28, 3: 0.49})
    blank = hj.blockmodel.pairwise(dict.fromkeys(degrees, np.zeros((2, 2))), degrees)
    far = hj.blockmodel.planted(degrees, {2: 0.15, 3: 0.6})
    cases = {
        ("5%", "default"): {},
        ("5%", "from C = 0"): {"start": blank},
        ("5%", "by prediction"): {"start": blank, "by": "prediction"},
        ("none", "default"): {},
        ("none", "from λ = −0.7, 0.47"): {"start": far},
    }
    samples = [model.sample(20_000, seed) for seed in range(5)]
    for case, options in cases.items():
        errors, stated = [], []
        for h, labels in samples:
            known = {k: labels[k] for k in range(0, 20_000, 20)} if case[0] == "5%" else None
            table = fitting.fit_blocks(h, known, **options).to_frame().to_numpy()[:2]
            errors, stated = [*errors, abs(table[:, 0] - truth)], [*stated, table[:, 1]]
        figures = *np.max(errors, 0), *np.mean(stated, 0)
        yield case, dict(zip(["λ_2", "λ_3", "± λ_2", "± λ_3"], figures, strict=True))


def deletions() -> Rows:
    """The predicted effect of deleting an edge on the leading node, against the real one, in %."""
    with jax.enable_x64(True):
        h = datasets.load(SCHOOL)
        for name, model in {"linear": "linear", "max": "max", "ρ = 0.5": Exponents(g=0.5)}.items():
            r = node_edge(h, model)
            score = partial(_score, model, r.top(1).index[0])
            table, y, matrix = hj.sensitivity(score, h), np.asarray(r.edges), h.incidence_matrix()
            share = y * (matrix.multiply(1 / (matrix @ y)[:, None])).max(0).toarray()
            for most in 0.02, 0.01:
                small = np.random.default_rng(0).permutation(np.flatnonzero(share < most))[:100]
                real = [float(score(h.with_weights({e: 0})) - score(h)) for e in small.tolist()]
                errors = 100 * abs(table.loc[small, "first_order"] / real - 1)
                figures = {"median": errors.median(), "largest": errors.max()}
                yield (
                    (name, f"share < {most:.1%}"),
                    {**figures, "% within 2%": (errors < 2).mean() * 100},
                )


def _score(model, node, h):
    return node_edge(h, model, tol=1e-12)[node]


def under_x64(measure) -> Rows:
    with jax.enable_x64(True):
        for name in SCHOOL, WALMART, "even-large", "heavy-large":
            h = datasets.load(name)
            for hidden in (1, 0.6, 2, 0.4), (1, 0.9, 1, 1):
                yield (name, f"ρ = {np.prod(hidden):.2f}"), measure(h, Exponents(*hidden))


def step(h, hidden):
    """A whole fit, less its tracing and first step, in cold solves at the hidden exponents."""
    loss = fitting.score_loss(h, node_edge(h, hidden))
    whole = partial(fitting.fit_exponents, h, loss)
    first = partial(whole, max_iter=1, throw=False)
    fitted, begun = whole(), first()
    times = median_times(whole=whole, first=first, cold=lambda: node_edge(h, hidden).nodes)
    solves = (times["whole"] - times["first"]) / times["cold"]
    return {
        "a step": solves / (fitted.steps - 1),
        "an evaluation": solves / (fitted.evaluations - begun.evaluations),
    }


def gradient(h, hidden):
    """The time and the memory of backpropagating through the iteration, over ours."""
    weights = jnp.asarray(np.random.default_rng(0).random(h.num_nodes), float)
    ours = jax.jit(jax.grad(lambda e, h: node_edge(h, e).nodes @ weights))
    matrix = h.incidence_matrix().tocoo()
    columns = [jnp.asarray(each) for each in matrix.coords]

    def theirs(steps):
        scores = partial(unrolled.scores, shape=matrix.shape, steps=steps)
        return jax.jit(jax.grad(lambda e, *columns: scores(e, *columns) @ weights))

    def error(gradient):
        return np.abs(np.subtract(jax.tree.leaves(gradient), exact)).max() / np.abs(exact).max()

    exact = jax.tree.leaves(jax.grad(lambda e: node_edge(h, e, tol=1e-12).nodes @ weights)(hidden))
    steps, wanted = 16, max(error(ours(hidden, h)), 1e-7)
    while error(theirs(steps)(hidden, *columns)) > wanted:
        steps = int(steps * 1.25)
    steps = int(steps / 1.25)  # the last count that falls short, so this flatters the alternative
    ours, rival = ours.lower(hidden, h).compile(), theirs(steps).lower(hidden, *columns).compile()
    times = median_times(ours=lambda: ours(hidden, h), rival=lambda: rival(hidden, *columns))
    memory = [each.memory_analysis().temp_size_in_bytes for each in (rival, ours)]
    return {
        "unrolled steps": steps,
        "time": times["rival"] / times["ours"],
        "memory": memory[0] / memory[1],
    }


if __name__ == "__main__":
    tables = {table.__name__: table for table in (recovery, comparisons, tags, blocks, deletions)}
    tables |= {each.__name__: partial(under_x64, each) for each in (step, gradient)}
    print_tables(tables, sys.argv[1:], "%.3g")
