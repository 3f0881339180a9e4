"""Eigenvector centrality of a flattening."""

from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike

from hyperjax._kernels import Arcs, highest_upstream
from hyperjax._utilities import default_float, is_traced, scalar, update_if
from hyperjax.centrality._engine._dominant_component import explain_tie
from hyperjax.centrality._engine._perron import Perron, Stage
from hyperjax.centrality._engine._start import Start
from hyperjax.centrality._result import Centrality, Notes
from hyperjax.projection import Flattening, PerronMap
from hyperjax.solvers import MAX_ITER, RUNNING, Iteration, Status, check_settings, drive, frozen


def eigenvector(
    operator: Flattening,
    *,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    init: Centrality | ArrayLike | None = None,
    throw: bool = True,
) -> Centrality:
    """Score nodes by the eigenvector of a flattening's largest eigenvalue: A x = λ x.

    The star also scores edges, and the supra-adjacency matrix layers. Only the component with the
    largest eigenvalue scores above 0; with directed links, that strong component and the nodes that
    it reaches. A tie is an error. The scores are differentiable in the network's weights and in the
    flattening's own parameter.

    Args:
        operator: A flattening from `hj.projection`.
        tol, max_iter, init, throw: As for `node_edge`.

    >>> import hyperjax as hj
    >>> h = hj.Hypergraph.from_edges([[0, 1], [1, 2], [2, 3]])
    >>> r = hj.centrality.eigenvector(hj.projection.clique(h))
    >>> print(f"{r[0]:.3f} {r[1]:.3f} {r.eigenvalues[0]:.3f}")
    0.191 0.309 1.618
    """
    if not isinstance(operator, Flattening):
        raise TypeError(
            f"expected a flattening, but got {type(operator).__name__}: choose one, such as "
            "hj.projection.clique(h) or hj.projection.aggregate(m)"
        )
    network, form = operator.network, operator._form()
    contested = _is_contested(form)
    stage = Stage(form.reach.fed, _integer(1 + contested), _integer(RUNNING), _integer(RUNNING))
    start = Start.of(init, network, form.node_capacity)
    problem = Perron(form, start, stage, network._count("nodes"))
    if form.directed and contested:
        problem = replace(problem, stage=_find_dominant(operator, problem, tol, max_iter))
    others, diagnose = operator._also_scores, partial(_diagnose, operator)
    return Centrality._solved(problem, network, others, tol, max_iter, throw, diagnose)


def _integer(value: int) -> Array:
    return scalar(value, np.int32)


def _is_contested(form: PerronMap) -> bool:
    """Whether more than one component may have a cycle."""
    if is_traced(form.reach):
        return True
    labels = np.asarray(form.reach.components)[np.asarray(form.reach.cyclic)]
    return bool((labels != labels[:1]).any())


def _find_dominant(operator: Flattening, problem: Perron, tol: Any, max_iter: Any) -> Stage:
    """A strong component's eigenvalue is that of its own links, so the contest is among those."""
    form, arcs = operator._within_components()
    stage = problem.stage._replace(on_decision=_integer(Status.CONVERGED))
    settings = check_settings(tol, max_iter, default_float())
    contest = Iteration(replace(problem, form=form, stage=stage), *settings)
    logs, _, notes, report = drive(frozen(contest))
    return _second_stage(frozen(form), arcs, logs, notes.num_candidates, report.status)


@jax.jit
def _second_stage(
    form: PerronMap, arcs: Arcs, logs: Array, num_candidates: Array, status: Array
) -> Stage:
    """Of components that tie, one that reaches another scores 0 beside it, and so drops out."""
    labels = form.reach.components

    def drop_upstream(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        seeds = state[0]
        final = tied = seeds & (form.voters > 0)
        for marks in labels, len(labels) - labels:
            final &= highest_upstream(jnp.where(tied, marks, -1), arcs.reversed()) == marks
        num_candidates = jnp.sum(jnp.zeros_like(final).at[labels].max(final), dtype=jnp.int32)
        status = jnp.where(num_candidates > 1, Status.TIE, Status.CONVERGED).astype(jnp.int32)
        return seeds & (final | ~tied), num_candidates, status

    state = logs > -jnp.inf, num_candidates, status
    seeds, num_candidates, status = update_if(status == Status.TIE, drop_upstream, state)
    failure = jnp.where(status == Status.CONVERGED, RUNNING, status)
    return Stage(seeds, num_candidates, jnp.int32(RUNNING), failure)


def _diagnose(operator: Flattening, status: Status, notes: Notes) -> str | None:
    operator.network._check_weights()
    if status == Status.INVALID_INPUT:
        operator._check_nonzero()
    return explain_tie(status, notes.num_candidates, "")
