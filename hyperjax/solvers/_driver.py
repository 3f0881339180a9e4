"""Running a solver: in one loop when it is traced, and otherwise in chunks."""

import time
from functools import partial
from typing import Any, Protocol

import jax
import numpy as np
from jax import lax

from hyperjax._utilities import interruptible, is_traced, progress, recent_jit, scalar
from hyperjax.solvers._status import RUNNING

_FIRST_CHUNK_WORK = 2_000_000_000  # array entries times steps: a second or two on a laptop
_AMPLE = 2000  # steps, which few solves exceed
_CHUNK_SECONDS = 0.5
_UNLIMITED = 2**31 - 1


class Solver(Protocol):
    """A pytree with a state and a pure step. The state has the fields `steps` and `status`."""

    @property
    def hidden_work(self) -> int:
        """About how many array entries a step goes through, beyond those of the solver's leaves."""

    def prepared(self) -> "Solver": ...

    def start(self) -> Any: ...

    def step(self, state: Any) -> Any: ...

    def result(self, state: Any) -> Any: ...


@interruptible()
def drive(solver: Solver) -> Any:
    """Step until the status changes, and return the solver's result.

    Between chunks Python can draw a progress bar and be interrupted. Most solves end in the first.
    """
    if is_traced(solver):
        return _run(solver, None, scalar(_UNLIMITED, np.int32))[1]
    leaves = jax.tree.leaves(solver)
    work = solver.hidden_work + sum([getattr(leaf, "size", 1) for leaf in leaves])
    chunk = min(max(_FIRST_CHUNK_WORK // work, 3), 10_000)
    # A loop that starts itself saves a call, and lets XLA shard its state. But it needs a second
    # program if it must go on.
    state: Any = None if chunk >= _AMPLE or any(map(_is_spread, leaves)) else _start(solver)
    if not is_traced(state):
        state, result = _run(solver, state, scalar(chunk, np.int32))
    if is_traced(state.status):
        # A surrounding jit traces calls on concrete values too.
        return _run(solver, None, scalar(_UNLIMITED, np.int32))[1]
    if int(state.status) != RUNNING:
        return result

    with progress("solving", unit=" steps", initial=chunk) as bar:
        while int(state.status) == RUNNING:
            del result
            began, done = time.perf_counter(), int(state.steps)
            state, result = _run(solver, state, np.int32(min(done + chunk, _UNLIMITED)))
            bar.update(int(state.steps) - done)
            if state.steps.is_fully_addressable:  # processes must take the same steps together
                chunk = max(3, int(chunk * min(_CHUNK_SECONDS / (time.perf_counter() - began), 4)))
    return result


def _is_spread(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and len(leaf.sharding.device_set) > 1


@recent_jit
def _start(solver: Solver) -> Any:
    return solver.prepared().start()


@partial(recent_jit, donate_argnums=1)
def _run(solver: Solver, state: Any, until: Any) -> tuple[Any, Any]:
    solver = solver.prepared()
    state = lax.while_loop(
        lambda state: (state.status == RUNNING) & (state.steps < until),
        solver.step,
        solver.start() if state is None else state,
    )
    return state, solver.result(state)
