"""The Krylov–Schur method (Stewart, 2002), with a search for the copies that it would miss.

A Krylov space holds one vector of each eigenspace. So once the wanted eigenvalues have converged,
their vectors are locked, and the basis goes on from a random vector v. If a copy of λ remained, with
unit left eigenvector y, then yᴴv would be about 1/√n, and yᴴ times every later basis vector would
follow from H alone. The search ends when those numbers have grown far past 1, which they cannot.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Inexact, Int, UInt32

from hyperjax._arrays import matmul, only_if
from hyperjax.solvers._arnoldi import Decomposition
from hyperjax.solvers._iteration import Report
from hyperjax.solvers._operator import Padded
from hyperjax.solvers._ritz import SAME, Ritz
from hyperjax.solvers._status import RUNNING, Status
from hyperjax.solvers._wanted import Wanted

_ODDS = 1e4  # against missing a copy
# With slots to spare, wait until an eigenvalue 1/16 outside the bulk would have outgrown it.
_PATIENCE = 16


class Search(NamedTuple):
    """For further copies of the locked eigenvalues."""

    values: Inexact[Array, " k"]
    growth: Inexact[Array, "k m+1"]  # yᴴV over yᴴv, if there were a copy
    count: Int[Array, ""]  # of the locked values; −1 before the first search


class State(NamedTuple):
    krylov: Decomposition
    ritz: Ritz
    search: Search
    keep: Int[Array, ""]  # how many Schur vectors the next step starts with
    lock: Bool[Array, ""]  # whether it begins a search
    status: Int[Array, ""]

    @property
    def steps(self) -> Array:
        return self.krylov.products


class Pairs(NamedTuple):
    values: Inexact[Array, " k"]
    vectors: Inexact[Array, "k capacity"]


class Checks(NamedTuple):
    residuals: Float[Array, " k"]
    allowed: Float[Array, " k"]


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class KrylovSchur:
    """A solver whose step restarts the basis, fills it, and judges the result."""

    matrix: Padded
    wanted: Wanted
    max_iter: Int[Array, ""]
    seed: UInt32[Array, "2"]
    length: int = field(metadata={"static": True})  # of the basis
    keep: int = field(metadata={"static": True})  # how much of it a restart aims to keep

    def prepared(self) -> "KrylovSchur":
        return self

    def start(self) -> State:
        real, k, m = self.wanted.tol.dtype, self.wanted.count, self.length
        dtype = real if self.wanted.symmetric else jnp.result_type(real, 1j)
        return State(
            Decomposition.empty(m, self.matrix.capacity, real),
            Ritz(jnp.zeros(m, dtype), jnp.zeros((m, m), real), jnp.zeros((), real)),
            Search(jnp.zeros(k, dtype), jnp.zeros((k, m + 1), dtype), jnp.int32(-1)),
            jnp.int32(0),
            jnp.asarray(False),
            jnp.int32(RUNNING),
        )

    def step(self, state: State) -> State:
        krylov, search = self._restart(state)
        krylov = krylov.grown(self.matrix, self.seed)
        search = search._replace(growth=krylov.follow(search.growth, search.values, state.keep))
        return self._judge(krylov, Ritz.of(krylov, self.wanted, state.ritz.norm), search)

    def result(self, state: State) -> tuple[Checks, Pairs, Checks, Report]:
        """The residuals are measured, so rounding errors in the decomposition cannot hide."""
        values, coordinates = state.ritz.pairs(state.krylov, self.wanted)
        order = jnp.argsort(-self.wanted.height(values))
        values, coordinates = values[order], jnp.pad(coordinates[order], [(0, 0), (0, 1)])
        vectors, residuals = lax.map(
            lambda slot: self._vector(state.krylov.basis, *slot), (values, coordinates)
        )
        checks = Checks(residuals, self.wanted.residual(values, state.ritz.norm, SAME))
        failed = self.wanted.matters(values) & ~(residuals <= checks.allowed)
        stalled = (state.status == Status.CONVERGED) & jnp.any(failed)
        error = jnp.max(jnp.where(self.wanted.matters(values), residuals / checks.allowed, 0))
        status = jnp.where(stalled, Status.STALLED, state.status)
        report = Report(status=status, steps=state.steps, error=error * self.wanted.tol)
        return checks, Pairs(values, vectors), checks, report

    @property
    def _most(self) -> int:
        return min(self.keep + 2, self.length - 1)

    def _restart(self, state: State) -> tuple[Decomposition, Search]:
        rows, index = np.arange(self._most + 1)[:, None], np.arange(self.length + 1)
        schur = jnp.pad(state.ritz.schur.T[: self._most + 1], [(0, 0), (0, 1)])
        onward = (rows == state.keep) & (index == self.length) & ~state.lock
        rotation = jnp.where(rows < state.keep, schur, onward)
        krylov = state.krylov.shrunk(rotation, state.keep)
        growth = matmul(state.search.growth, rotation.T)
        growth = jnp.pad(growth, [(0, 0), (0, self.length - self._most)])
        return (
            krylov._replace(fresh=krylov.fresh | state.lock),
            state.search._replace(growth=jnp.where(state.lock, index == state.keep, growth)),
        )

    def _judge(self, krylov: Decomposition, ritz: Ritz, search: Search) -> State:
        wanted, cuts = self.wanted, np.arange(self.length + 1, dtype=np.int32)
        values = ritz.values[: wanted.count]
        needed = wanted.matters(values)
        count = jnp.sum(needed, dtype=np.int32)
        goal = jnp.min(jnp.where(needed, wanted.residual(values, ritz.norm, 2), jnp.inf)) / 2

        leaks, residuals = ritz.errors(krylov)
        noise = SAME / 10 * jnp.finfo(goal.dtype).eps * ritz.norm
        closed = (leaks <= jnp.clip(goal / 10, noise, 100 * noise)) & (cuts <= self._most)
        lockable = closed & (cuts >= count) & (residuals <= goal)
        root = jnp.sqrt(self.matrix.size.astype(goal.dtype))
        waited = (count == wanted.count) | (krylov.products >= _PATIENCE * jnp.log(10 * root))
        settled = jnp.any(lockable) & waited

        # A copy of the last one in the slots would change nothing.
        close = 4 * wanted.residual(values, ritz.norm, SAME)
        heights = values * wanted.sign if wanted.sign is not None else abs(values)
        suspects = needed & ((heights > heights[-1] + close) | (count < wanted.count))
        same = (search.count == count) & jnp.all(~needed | (abs(values - search.values) <= close))
        cleared = same & (jnp.max(abs(search.growth), 1) > _ODDS * root)
        done = (settled & jnp.all(cleared | ~suspects)) | (self.matrix.size <= self.length)
        lock = settled & ~same

        distance = abs(cuts - self.keep - 0.1) + self.length * (cuts < count)
        keep = jnp.where(
            lock, jnp.argmax(lockable), jnp.argmin(jnp.where(closed, distance, jnp.inf))
        )
        status = jnp.select(
            [~jnp.isfinite(ritz.norm), done, krylov.products >= self.max_iter],
            [Status.NOT_FINITE, Status.CONVERGED, Status.MAX_ITER],
            RUNNING,
        )
        search = search._replace(
            values=jnp.where(lock, values, search.values),
            count=jnp.where(lock, count, search.count),
        )
        return State(krylov, ritz, search, keep.astype(np.int32), lock, status.astype(np.int32))

    def _vector(self, basis: Array, value: Array, coordinates: Array) -> tuple[Array, Array]:
        """An eigenvector and its residual. Its first large entry is real and positive."""
        if self.wanted.symmetric:
            vector = matmul(coordinates, basis)
            image = self.matrix(vector)
        else:
            coordinates *= jnp.sign(coordinates[jnp.argmax(abs(coordinates))]).conj()
            real = matmul(coordinates.real, basis)

            def imaginary_parts() -> tuple[Array, Array]:
                return (part := matmul(coordinates.imag, basis)), self.matrix(part)

            parts = only_if(value.imag != 0, imaginary_parts, (jnp.zeros_like(real),) * 2)
            vector, image = map(lax.complex, (real, self.matrix(real)), parts)
        length = jnp.linalg.norm(vector)
        residual = jnp.linalg.norm(image - value * vector) / length
        return vector * (jnp.sign(vector[anchor(vector)]).conj() / length), residual


def anchor(vector: Array) -> Array:
    """The first entry that is about the largest, so that rounding does not choose among equals."""
    squares = (vector * vector.conj()).real
    return jnp.argmax(squares >= 0.99 * jnp.max(squares))
