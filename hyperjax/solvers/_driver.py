"""Running a solver: in one loop when it is traced, and otherwise in chunks."""

import time
from typing import Any, Protocol

import jax
import numpy as np

from hyperjax._utilities import (
    interruptible,
    is_traced,
    progress,
    recent_jit,
    scalar,
    under_jit,
    while_loop,
)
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

    def prepared(self) -> Solver: ...

    def start(self) -> Any: ...

    def step(self, state: Any) -> Any: ...

    def result(self, state: Any) -> Any: ...


@interruptible()
def drive(solver: Solver, on_host: bool = False) -> Any:
    """Step until the status changes, and return the solver's result.

    Between chunks Python can draw a progress bar and be interrupted. Most solves end in the first.
    With `on_host`, the solver holds NumPy arrays, and nothing is compiled.
    """
    run = _run_on_host if on_host else _run_compiled
    leaves = jax.tree.leaves(solver)
    if is_traced(leaves) or under_jit():
        return run(solver, None, scalar(_UNLIMITED, np.int32))[1]
    work = solver.hidden_work + sum([getattr(leaf, "size", 1) for leaf in leaves])
    chunk = min(max(_FIRST_CHUNK_WORK // work, 3), 10_000)
    # A loop that starts itself saves a call, and lets XLA shard its state. But it needs a second
    # program if it must go on.
    starts_itself = on_host or chunk >= _AMPLE or any(map(_spans_devices, leaves))
    until = chunk if on_host else scalar(chunk, np.int32)
    state, result = run(solver, None if starts_itself else _start(solver), until)
    if int(state.status) != RUNNING:
        return result

    with progress("solving", unit=" steps", initial=chunk) as bar:
        while int(state.status) == RUNNING:
            del result
            began, done = time.perf_counter(), int(state.steps)
            state, result = run(solver, state, np.int32(min(done + chunk, _UNLIMITED)))
            bar.update(int(state.steps) - done)
            if on_host or state.steps.is_fully_addressable:  # processes must take equal chunks
                chunk = max(3, int(chunk * min(_CHUNK_SECONDS / (time.perf_counter() - began), 4)))
    return result


def _spans_devices(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and len(leaf.sharding.device_set) > 1


@recent_jit
def _start(solver: Solver) -> Any:
    return solver.prepared().start()


def _run(solver: Solver, state: Any, until: Any) -> tuple[Any, Any]:
    """Step from the state, or else from the start, and return the last state and its result."""
    solver = solver.prepared()
    state = while_loop(
        lambda state: (state.status == RUNNING) & (state.steps < until),
        solver.step,
        solver.start() if state is None else state,
    )
    return state, solver.result(state)


_run_compiled = recent_jit(_run, donate_argnums=1)
_run_on_host = np.errstate(all="ignore")(_run)
