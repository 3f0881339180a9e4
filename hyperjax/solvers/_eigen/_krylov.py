"""The Krylov–Schur method (Stewart, 2002).

Where the unwanted eigenvalues fill a disc, no polynomial damps them better than a plain power does.
So the method can run on an odd power of the matrix, and orthogonalise that much less often. A power
can map two eigenvalues to one, or lose a small one in rounding error. The final check detects both,
and the solve then starts again on the matrix itself.

A small residual proves little if the matrix is far from normal. So each eigenvalue's error is
estimated from its condition number in the projected matrix, and if that is too large, the solve
starts again with a goal at the level of rounding. Among crowded eigenvalues the basis holds too
little to show the condition number. There a second solve always follows, and the two must agree.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Int, UInt32

from hyperjax._utilities import update_if
from hyperjax.solvers._eigen._arnoldi import Decomposition
from hyperjax.solvers._eigen._multiplicity import MultiplicitySearch
from hyperjax.solvers._eigen._pairs import Checks, Pairs, measured
from hyperjax.solvers._eigen._probe import Probe
from hyperjax.solvers._eigen._ritz import CROWDED, ROUNDINGS, Ritz, Wanted
from hyperjax.solvers._fixed_point._iteration import Report
from hyperjax.solvers._operator import Padded
from hyperjax.solvers._status import RUNNING, Status

# With slots to spare, wait until an eigenvalue 1/16 outside the bulk would have outgrown it.
_PATIENCE = 16
_SPARE_PROBES = 8  # this many probes may fail, beyond one for each slot
# Noise of size ε moves a highly defective eigenvalue as a small power of ε does. So two solves
# differ by only a fraction of their error.
_ERROR_OVER_DIFFERENCE = 30
_RITZ_WORK = 200  # H's eigenproblem costs as much as reading this many times m³ array entries


class State(NamedTuple):
    krylov: Decomposition
    power: Int[Array, ""]  # of the matrix, which the decomposition is for
    since: Int[Array, ""]  # the step at which the solve began to use that power
    tight: Bool[Array, ""]  # whether this is a second solve, whose goal is the level of rounding
    ritz: Ritz
    search: MultiplicitySearch
    probe: Probe  # of the locked eigenvalues
    failed_probes: Int[Array, ""]
    patience: Int[Array, ""]  # the step by which a failed probe's eigenvalue must have shown
    keep: Int[Array, ""]  # how many Schur vectors a restart would keep
    lock: Bool[Array, ""]  # whether the next step keeps only those, and adds a random vector
    status: Int[Array, ""]
    pairs: Pairs  # the eigenpairs and their checks are zeros until the first solve ends
    checks: Checks

    @property
    def steps(self) -> Array:
        return self.krylov.products


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class KrylovSchur:
    """A solver whose step restarts the basis if it is full, extends it, and tests the result."""

    matrix: Padded
    wanted: Wanted
    max_iter: Int[Array, ""]
    seed: UInt32[Array, "2"]
    length: int = field(metadata={"static": True})  # m, the most vectors in the basis
    power: int = field(metadata={"static": True})  # the power of the matrix that is tried first
    probes: bool = field(metadata={"static": True})  # whether the largest moduli must be found

    @property
    def hidden_work(self) -> int:
        return 2 * self.length * self.matrix.capacity // self.power

    def prepared(self) -> KrylovSchur:
        return self

    def start(self) -> State:
        real, k, m = self.wanted.tol.dtype, self.wanted.count, self.length
        dtype = real if self.wanted.symmetric else jnp.result_type(real, 1j)
        return State(
            Decomposition.empty(m, self.matrix.capacity, real),
            jnp.int32(self.power),
            jnp.int32(0),
            jnp.asarray(False),
            Ritz(jnp.zeros(m, dtype), jnp.zeros((m, m), real), jnp.zeros((), real)),
            MultiplicitySearch.of(jnp.zeros(k, dtype), jnp.int32(-1), jnp.int32(0), m),
            Probe.of(jnp.asarray(False), real),
            jnp.int32(0),
            jnp.int32(0),
            jnp.int32(0),
            jnp.asarray(False),
            jnp.int32(RUNNING),
            Pairs(jnp.zeros(k, dtype), jnp.zeros((k, m + 1), dtype)),
            Checks(*(jnp.zeros(k, real) for _ in Checks._fields)),
        )

    def step(self, state: State) -> State:
        state = update_if(state.lock | (state.krylov.filled == self.length), self._restart, state)
        if not self.probes:
            return self._extend(state)
        state = update_if(state.probe.running, self._probe, state)
        return update_if(~state.probe.running, self._extend, state)

    def _probe(self, state: State) -> State:
        modulus = abs(state.search.values[-1])
        probe, krylov = state.probe.advanced(
            state.krylov, self.matrix, state.power, modulus, state.ritz.norm, self.seed, self._most
        )
        return state._replace(
            krylov=krylov,
            lock=jnp.asarray(False),
            probe=probe,
            failed_probes=state.failed_probes + probe.failed,
            patience=2 * krylov.products,
        )

    def _extend(self, state: State) -> State:
        begun = state.krylov.filled
        # A basis that can span the whole space is filled at once, and so misses nothing.
        stride = jnp.where(self.matrix.size <= self.length, self.length, self._stride)
        length = jnp.minimum(begun + stride, self.length)
        krylov = state.krylov.grown(
            self.matrix, state.power, length, self.seed, self.wanted.symmetric
        )
        state = self._assess(
            state._replace(krylov=krylov, search=state.search.extended(krylov, begun))
        )
        return update_if(state.status != RUNNING, self._check, state)

    def result(self, state: State) -> tuple[Checks, Pairs, Checks, Report]:
        error = jnp.max(state.checks.residuals / abs(state.pairs.values))
        pairs = state.pairs.expanded(state.krylov.basis)
        return state.checks, pairs, state.checks, Report(state.status, state.steps, error)

    @property
    def _keep(self) -> int:
        """How many vectors a restart aims to keep: halfway from the wanted ones to all."""
        return (self.length + self.wanted.count - 1) // 2

    @property
    def _most(self) -> int:
        """The most vectors that a restart can keep. One extra may complete a complex pair."""
        return min(self._keep + 1, self.length - 1)

    @property
    def _stride(self) -> int:
        """How many vectors a step adds: enough to cost as much as the eigenproblem that follows."""
        work = self.matrix.work + self.hidden_work
        return min(max(_RITZ_WORK * self.length**3 // work, 1 + self.length // 8), self.length)

    def _restart(self, state: State) -> State:
        rows, index = np.arange(self._most + 1)[:, None], np.arange(self.length + 1)
        schur = jnp.pad(state.ritz.schur.T[: self._most + 1], [(0, 0), (0, 1)])
        onward = (rows == state.keep) & (index == self.length) & ~state.lock
        rotation = jnp.where(rows < state.keep, schur, onward)
        krylov = state.krylov.shrunk(rotation, state.keep)
        search = jax.tree.map(
            partial(jnp.where, state.lock), state.search, state.search.rotated(rotation)
        )
        return state._replace(
            krylov=krylov._replace(fresh=krylov.fresh | state.lock), search=search
        )

    def _assess(self, state: State) -> State:
        """Decide whether to stop or to lock the converged vectors, and what a restart keeps."""
        krylov, wanted = state.krylov, self.wanted.raised(state.power)
        ritz = Ritz.of(krylov, wanted, state.ritz.norm)
        values, cuts = ritz.values[: wanted.count], np.arange(self.length + 1, dtype=np.int32)
        count = jnp.sum(wanted.must_converge(values), dtype=np.int32)
        closed, converged = ritz.invariance(krylov, self._goal(ritz, wanted, count, state))
        closed &= cuts <= jnp.minimum(self._most, krylov.filled)
        lockable = closed & converged & (cuts >= count)

        size = self.matrix.size.astype(ritz.norm.dtype)
        waited = state.steps - state.since >= _PATIENCE * jnp.log(10 * jnp.sqrt(size))
        settled = jnp.any(lockable) & (waited | (count == wanted.count))
        settled &= krylov.filled >= wanted.count
        same, complete = state.search.verdict(values, wanted, ritz.norm, size)
        unprobed, hopeless = self._doubts(state, ritz, same)
        complete &= ~(unprobed | state.probe.failed)
        done = (settled & complete) | (krylov.filled == self.matrix.size)
        lock = settled & (~same | unprobed)
        status = jnp.select(
            [
                ~jnp.isfinite(ritz.norm),
                ritz.is_asymmetric(krylov, wanted),
                done,
                hopeless,
                state.steps >= self.max_iter,
            ],
            [
                Status.NOT_FINITE,
                Status.INVALID_INPUT,
                Status.CONVERGED,
                Status.STALLED,
                Status.MAX_ITER,
            ],
            RUNNING,
        ).astype(np.int32)

        distance = abs(cuts - self._keep) + self.length * (cuts < count)
        nearest = jnp.argmin(jnp.where(closed, distance, 3 * self.length))
        keep = jnp.where(lock, jnp.argmax(lockable), nearest).astype(np.int32)
        begun = MultiplicitySearch.of(values, count, keep, self.length)
        search = jax.tree.map(partial(jnp.where, lock), begun, state.search)
        unstarted = Probe.of(unprobed, ritz.norm.dtype)
        probe = jax.tree.map(partial(jnp.where, lock & (status == RUNNING)), unstarted, state.probe)
        return state._replace(
            ritz=ritz, search=search, probe=probe, keep=keep, lock=lock, status=status
        )

    def _doubts(self, state: State, ritz: Ritz, same: Array) -> tuple[Array, Array]:
        """Return whether the eigenvalues need a probe, and whether probes have failed for good.

        A probe that fails and leads to no larger eigenvalue has shown a matrix far from normal.
        """
        if not self.probes:
            return jnp.asarray(False), jnp.asarray(False)
        crowded, begun = self._is_crowded(ritz, state.power), state.probe.products > 0
        in_vain = (same & (state.steps > state.patience)) | (
            state.failed_probes > self.wanted.count + _SPARE_PROBES
        )
        return (crowded | state.probe.failed) & ~(same & begun), state.probe.failed & in_vain

    def _is_crowded(self, ritz: Ritz, power: Array) -> Array:
        whole = self.matrix.size <= self.length
        return ritz.is_crowded(self.wanted.raised(power), power) & self.wanted.strict & ~whole

    def _goal(self, ritz: Ritz, wanted: Wanted, count: Array, state: State) -> Array:
        """Return the bound on the estimated residuals. They omit rounding, so it is below `tol`."""
        values, tol = ritz.values[: wanted.count], jnp.where(state.tight, 0, wanted.tol)
        allowed = replace(wanted, tol=tol).residual(values, ritz.norm, roundings=2)
        goal = jnp.min(jnp.where(wanted.must_converge(values), allowed, jnp.inf)) / 2
        if self.power == 1:
            return goal
        # A power can bring two eigenvalues closer, so tighten the bound by the gap to the next one.
        rest = jnp.fmax(abs(ritz.values[count]), wanted.bulk) / abs(ritz.values[count - 1])
        return goal * jnp.where(state.power > 1, jnp.fmax(1 - rest, 0.02), 1)

    def _check(self, state: State) -> State:
        """Measure the residuals with the matrix itself, so that the decomposition's errors show.

        If a power of the matrix gave wrong eigenpairs, or `tol` was too loose for their condition
        numbers, the state returned starts again.
        """
        raised, norm = self.wanted.raised(state.power), state.ritz.norm
        estimates, coordinates = state.ritz.pairs(state.krylov, raised)
        order = jnp.argsort(-raised.sort_key(estimates))
        estimates, coordinates = estimates[order], jnp.pad(coordinates[order], [(0, 0), (0, 1)])
        needed, root = raised.must_converge(estimates), 1 / state.power.astype(norm.dtype)
        moduli = jnp.where(needed, jnp.nan, abs(estimates) ** root)
        pairs, residuals = lax.map(
            lambda slot: measured(self.matrix, state.krylov, *slot),
            (estimates, moduli, coordinates),
        )
        allowed = self.wanted.residual(pairs.values, norm**root, ROUNDINGS)
        checks = Checks(residuals, allowed, residuals, allowed)
        confirm = jnp.asarray(False)
        if not self.wanted.symmetric:
            # A power multiplies both residuals and errors by its slope.
            slopes = state.power * abs(pairs.values) ** (state.power - 1)
            errors = state.ritz.errors(state.krylov, estimates, residuals * slopes, needed) / slopes
            crowded = self._is_crowded(state.ritz, state.power)
            change = jnp.min(abs(pairs.values[:, None] - state.pairs.values), 1)
            errors = jnp.maximum(errors, _ERROR_OVER_DIFFERENCE * change * (state.tight & crowded))
            # A solve that was cut short has no second one to confirm its crowded eigenvalues.
            last = jnp.min(jnp.where(needed, abs(pairs.values), jnp.inf))
            unconfirmed = crowded & (state.status != Status.CONVERGED)
            doubtful = state.probe.failed | (unconfirmed & (CROWDED * abs(pairs.values) < last))
            checks = checks._replace(
                errors=jnp.where(needed & ~doubtful, errors, jnp.inf),
                allowed_errors=self.wanted.error(pairs.values),
            )
            inexact = jnp.any(needed & ~checks.passed) & (state.power == 1)
            confirm = (crowded | inexact) & ~state.tight & (state.status == Status.CONVERGED)
        failed = jnp.any(needed & ~checks.passed)
        lost_in_rounding = ~jnp.all(needed) & (
            ROUNDINGS * jnp.finfo(norm.dtype).eps * norm > raised.bulk
        )
        again = (state.power > 1) & (
            failed | lost_in_rounding | (state.status == Status.NOT_FINITE)
        )
        again &= state.status != Status.MAX_ITER
        status = jnp.where(
            (state.status == Status.CONVERGED) & failed, Status.STALLED, state.status
        )
        return state._replace(
            power=jnp.where(again, 1, state.power),
            since=state.steps,
            tight=confirm & ~again,
            probe=Probe.of(jnp.asarray(False), norm.dtype),
            ritz=state.ritz._replace(norm=jnp.zeros_like(norm)),
            search=state.search._replace(needed=jnp.int32(-1)),
            keep=jnp.int32(0),
            lock=jnp.asarray(True),
            status=jnp.where(again | confirm, RUNNING, status),
            pairs=pairs,
            checks=checks,
        )
