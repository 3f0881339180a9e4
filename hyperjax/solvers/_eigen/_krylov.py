"""The Krylov–Schur method (Stewart, 2002).

Where the unwanted eigenvalues fill a disc, no polynomial damps them better than a plain power does.
So the method can run on an odd power of the matrix, and orthogonalise that much less often. A power
can confuse two eigenvalues, or drown a small one. The final check sees that, and starts again.
"""

from dataclasses import dataclass, field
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
from hyperjax.solvers._eigen._ritz import SAME, Ritz
from hyperjax.solvers._eigen._wanted import Wanted
from hyperjax.solvers._fixed_point._iteration import Report
from hyperjax.solvers._operator import Padded
from hyperjax.solvers._status import RUNNING, Status

# With slots to spare, wait until an eigenvalue 1/16 outside the bulk would have outgrown it.
_PATIENCE = 16
_JUDGING = 200  # array entries that are worth the small eigenproblem, over its size cubed


class State(NamedTuple):
    krylov: Decomposition
    power: Int[Array, ""]
    since: Int[Array, ""]  # the step at which that power was taken up
    ritz: Ritz
    search: MultiplicitySearch
    keep: Int[Array, ""]  # how many Schur vectors a restart would keep
    lock: Bool[Array, ""]  # whether the next step drops all else, to go on from a random vector
    status: Int[Array, ""]
    pairs: Pairs  # these and the checks are filled in at the end
    checks: Checks

    @property
    def steps(self) -> Array:
        return self.krylov.products


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class KrylovSchur:
    """A solver whose step restarts the basis if it is full, extends it, and judges the result."""

    matrix: Padded
    wanted: Wanted
    max_iter: Int[Array, ""]
    seed: UInt32[Array, "2"]
    length: int = field(metadata={"static": True})  # of the basis
    power: int = field(metadata={"static": True})  # to begin with

    @property
    def hidden_work(self) -> int:
        return 2 * self.length * self.matrix.capacity // self.power

    def prepared(self) -> "KrylovSchur":
        return self

    def start(self) -> State:
        real, k, m = self.wanted.tol.dtype, self.wanted.count, self.length
        dtype = real if self.wanted.symmetric else jnp.result_type(real, 1j)
        return State(
            Decomposition.empty(m, self.matrix.capacity, real),
            jnp.int32(self.power),
            jnp.int32(0),
            Ritz(jnp.zeros(m, dtype), jnp.zeros((m, m), real), jnp.zeros((), real)),
            MultiplicitySearch.of(jnp.zeros(k, dtype), jnp.int32(-1), jnp.int32(0), m),
            jnp.int32(0),
            jnp.asarray(False),
            jnp.int32(RUNNING),
            Pairs(jnp.zeros(k, dtype), jnp.zeros((k, m + 1), dtype)),
            Checks(jnp.zeros(k, real), jnp.zeros(k, real)),
        )

    def step(self, state: State) -> State:
        state = update_if(state.lock | (state.krylov.filled == self.length), self._restart, state)
        begun = state.krylov.filled
        # A basis that can span the whole space is filled at once, and so misses nothing.
        stride = jnp.where(self.matrix.size <= self.length, self.length, self._stride)
        length = jnp.minimum(begun + stride, self.length)
        krylov = state.krylov.grown(
            self.matrix, state.power, length, self.seed, self.wanted.symmetric
        )
        state = self._judge(
            state._replace(krylov=krylov, search=state.search.extended(krylov, begun))
        )
        return update_if(state.status != RUNNING, self._check, state)

    def result(self, state: State) -> tuple[Checks, Pairs, Checks, Report]:
        error = jnp.max(state.checks.residuals / abs(state.pairs.values))
        pairs = state.pairs.written_out(state.krylov.basis)
        return state.checks, pairs, state.checks, Report(state.status, state.steps, error)

    @property
    def _keep(self) -> int:
        return (self.length + self.wanted.count - 1) // 2

    @property
    def _most(self) -> int:
        return min(self._keep + 1, self.length - 1)

    @property
    def _stride(self) -> int:
        """How many new vectors it takes to be worth judging them."""
        work = self.matrix.work + self.hidden_work
        return min(max(_JUDGING * self.length**3 // work, 1 + self.length // 8), self.length)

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

    def _judge(self, state: State) -> State:
        """Whether to stop, to lock what has converged, or to go on; and what a restart keeps."""
        krylov, wanted = state.krylov, self.wanted.raised(state.power)
        ritz = Ritz.of(krylov, wanted, state.ritz.norm)
        values, cuts = ritz.values[: wanted.count], np.arange(self.length + 1, dtype=np.int32)
        count = jnp.sum(wanted.matters(values), dtype=np.int32)
        closed, converged = ritz.cuts(krylov, self._goal(ritz, wanted, count, state.power))
        closed &= cuts <= jnp.minimum(self._most, krylov.filled)
        lockable = closed & converged & (cuts >= count)

        size = self.matrix.size.astype(ritz.norm.dtype)
        waited = state.steps - state.since >= _PATIENCE * jnp.log(10 * jnp.sqrt(size))
        settled = jnp.any(lockable) & (waited | (count == wanted.count))
        settled &= krylov.filled >= wanted.count
        same, complete = state.search.verdict(values, wanted, ritz.norm, size)
        done, lock = (settled & complete) | (krylov.filled == self.matrix.size), settled & ~same
        status = jnp.select(
            [
                ~jnp.isfinite(ritz.norm),
                ritz.belies(krylov, wanted),
                done,
                state.steps >= self.max_iter,
            ],
            [Status.NOT_FINITE, Status.INVALID_INPUT, Status.CONVERGED, Status.MAX_ITER],
            RUNNING,
        ).astype(np.int32)

        distance = abs(cuts - self._keep) + self.length * (cuts < count)
        nearest = jnp.argmin(jnp.where(closed, distance, 3 * self.length))
        keep = jnp.where(lock, jnp.argmax(lockable), nearest).astype(np.int32)
        begun = MultiplicitySearch.of(values, count, keep, self.length)
        search = jax.tree.map(partial(jnp.where, lock), begun, state.search)
        return state._replace(ritz=ritz, search=search, keep=keep, lock=lock, status=status)

    def _goal(self, ritz: Ritz, wanted: Wanted, count: Array, power: Array) -> Array:
        """For the estimated residuals, with room for the errors that they leave out."""
        values = ritz.values[: wanted.count]
        allowed = wanted.residual(values, ritz.norm, roundings=2)
        goal = jnp.min(jnp.where(wanted.matters(values), allowed, jnp.inf)) / 2
        if self.power == 1:
            return goal
        # An eigenvalue's power can be nearer to the others' than it is itself.
        rest = jnp.fmax(abs(ritz.values[count]), wanted.bulk) / abs(ritz.values[count - 1])
        return goal * jnp.where(power > 1, jnp.fmax(1 - rest, 0.02), 1)

    def _check(self, state: State) -> State:
        """The residuals are measured, so that errors in the decomposition cannot hide."""
        raised, norm = self.wanted.raised(state.power), state.ritz.norm
        estimates, coordinates = state.ritz.pairs(state.krylov, raised)
        order = jnp.argsort(-raised.height(estimates))
        estimates, coordinates = estimates[order], jnp.pad(coordinates[order], [(0, 0), (0, 1)])
        needed, root = raised.matters(estimates), 1 / state.power.astype(norm.dtype)
        moduli = jnp.where(needed, jnp.nan, abs(estimates) ** root)
        pairs, residuals = lax.map(
            lambda slot: measured(self.matrix, state.krylov, *slot),
            (estimates, moduli, coordinates),
        )
        allowed = self.wanted.residual(pairs.values, norm**root, SAME)
        failed = jnp.any(needed & ~(residuals <= allowed))
        drowned = ~jnp.all(needed) & (SAME * jnp.finfo(norm.dtype).eps * norm > raised.bulk)
        again = (state.power > 1) & (failed | drowned | (state.status == Status.NOT_FINITE))
        again &= state.status != Status.MAX_ITER
        status = jnp.where(
            (state.status == Status.CONVERGED) & failed, Status.STALLED, state.status
        )
        return state._replace(
            power=jnp.ones_like(state.power),
            since=state.steps,
            ritz=state.ritz._replace(norm=jnp.zeros_like(norm)),
            search=state.search._replace(needed=jnp.int32(-1)),
            keep=jnp.int32(0),
            lock=jnp.asarray(True),
            status=jnp.where(again, RUNNING, status),
            pairs=pairs,
            checks=Checks(residuals, allowed),
        )
