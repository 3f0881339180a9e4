"""Solving a method: where it runs, its stages, its failures, and the names of its scores."""

from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import ArrayLike

from hyperjax._kernels import to_host
from hyperjax._utilities import (
    default_float,
    frozen,
    is_traced,
    jit_off_host,
    placed,
    scalar,
    trim,
    with_scalars_placed,
)
from hyperjax.centrality._engine._dominant_component import (
    Stage,
    explain_tie,
    is_contested,
    second_stage,
)
from hyperjax.centrality._engine._method import Method
from hyperjax.centrality._engine._near_ties import explain_near_tie
from hyperjax.centrality._engine._placement import Placement
from hyperjax.centrality._engine._ranking import Ranking
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._result import Centrality, Notes, names_field
from hyperjax.solvers import (
    MAX_ITER,
    RUNNING,
    Status,
    check_settings,
    drive,
    iteration_for,
    solve,
)

Init = Centrality | ArrayLike | None


class _RetryOnHost(Exception):
    """A compiled solve has failed in a way that the host may not."""


def rank[R: Centrality](
    method: Method,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Init = None,
    throw: bool = True,
    *,
    network: Any = None,
    result: type[R] = Centrality,  # type: ignore[assignment]
    **fields: Any,
) -> R:
    """Solve a method's equation, and return its scores with the network's names.

    Args:
        network: The network that has the names, if the method's own field holds something else.
        result: The class of the result, whose further `fields` may be given.
    """
    network = method.network if network is None else network
    settings = check_settings(tol, max_iter, default_float())
    placement = Placement.of(method, network, (settings, init))

    def diagnose(on_host: bool, status: Status, notes: Notes) -> str | None:
        network._check_weights()
        if not on_host and placement.may_retry_on_host(status, *settings):
            raise _RetryOnHost
        if status == Status.TIE and notes.num_candidates <= 1:
            rivals = [network.node_names[int(k)] for k in method.nodes_of(np.asarray(notes.rivals))]
            return explain_near_tie(rivals, on_host, method.tie_remedy)
        return method.explain(status) or explain_tie(
            status, notes.num_candidates, method.tie_remedy
        )

    def attempt(on_host: bool) -> tuple[Any, Any, Any]:
        problem = _problem(method, network, init, on_host, placement.is_plain)
        own = to_host(settings) if on_host else placement.compiled_settings(*settings)
        if getattr(problem.method.network, "directed", False):
            problem = _after_first_stage(problem, method.network, own, on_host)
        scores, notes, report = solve(problem, *own, throw, partial(diagnose, on_host), on_host)
        if not on_host:
            if placement.doubts(report, *settings):
                raise _RetryOnHost
            return scores, notes, report
        placement.record(int(report.steps))
        return jax.tree.map(_in_precision, (scores, notes, report))

    try:
        scores, notes, report = attempt(placement.on_host)
    except _RetryOnHost:
        scores, notes, report = attempt(on_host=True)

    for of in "nodes", "edges", "layers":
        names = getattr(network, names_field(of)) if of in ("nodes", method.also_scores) else None
        values = scores.nodes if of == "nodes" else scores.others
        fields[names_field(of)] = names
        fields[of] = None if names is None else trim(values, len(names))
    return result(eigenvalues=placed(scores.eigenvalues), report=report, notes=notes, **fields)


def _problem(method: Method, network: Any, init: Init, on_host: bool, is_plain: bool) -> Ranking:
    """Return the problem, with the view in place of the user's network."""
    view = method.network and method.network._view(on_host)
    parameters = replace(method, network=None)
    method = replace(parameters if on_host else with_scalars_placed(parameters), network=view)
    rest = Start.of(init, network, method), network._count("nodes")
    if not on_host:
        return Ranking(method, *rest, thorough=not is_plain)
    return Ranking(method, *to_host(rest), resolution=network._weight_resolution)


def _after_first_stage(problem: Ranking, source: Any, settings: Any, on_host: bool) -> Ranking:
    """Find a directed map's dominant strong component, and return the problem that starts there.

    A strong component's eigenvalue is that of its own links, so the first stage has only those.
    """
    method, view = problem.method, problem.method.network
    number: Any = np.int32 if on_host else partial(scalar, dtype=np.int32)
    one, two, converged, running = map(number, (1, 2, Status.CONVERGED, RUNNING))
    if not is_traced(view.reach) and not is_contested(view.reach):
        return replace(problem, stage=Stage(view.reach.fed, one, running, running))
    inner, arcs = source._within_components(on_host)
    first = replace(
        problem,
        method=replace(method, network=inner),
        stage=Stage(view.reach.fed, two, converged, running),
    )
    tol, max_iter = settings
    logs, _, notes, report = drive(frozen(iteration_for(first, tol, max_iter, on_host)), on_host)
    stage, cyclic = _second_stage(frozen(method), arcs, logs, notes.num_candidates, report.status)
    view = replace(view, reach=view.reach._replace(cyclic=cyclic))
    return replace(problem, method=replace(method, network=view), stage=stage)


@jit_off_host
def _second_stage(method: Method, *first: Any) -> tuple[Stage, Any]:
    """Return the second stage, and a mask of the cycles that it starts on."""
    reach = method.network.reach
    stage = second_stage(reach.components, method.theory.dominance.weights, *first)
    return stage, reach.cyclic & stage.seeds


def _in_precision(leaf: Any) -> Any:
    """Return the host's float64 in the user's precision."""
    with np.errstate(over="ignore"):
        return leaf.astype(default_float()) if np.result_type(leaf).kind == "f" else leaf
