"""Choosing between the host and a compiled program.

Compiling a solve takes a second or two, and then its steps are several times as fast as the host's.
So a plain call on a CPU runs on the host, until the calls that would share one program have added
up to the cost of compiling it. Work is counted and never timed, so a script repeats exactly.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import jax
import numpy as np

from hyperjax._utilities import Staged, default_float
from hyperjax.centrality._engine._method import Method
from hyperjax.solvers import Status

# Work is counted in array entries, of which the host goes through about one a nanosecond.
COMPILING_WORK = 1_000_000_000
_STEP_OVERHEAD = 200_000  # Python's own share of a step
_USUAL_STEPS = 20

_work_on_host: Counter[Hashable] = Counter()


@dataclass(frozen=True)
class Placement:
    """Where one call runs. `program` is None if the host cannot run it."""

    program: Hashable | None = None
    step_work: int = 0

    @classmethod
    def of(cls, method: Method, network: Any, settings: Any) -> Self:
        source, parameters = method.network, replace(method, network=None)
        leaves, structure = jax.tree.flatten(parameters, lambda node: isinstance(node, Staged))
        if any(isinstance(leaf, Staged) for leaf in leaves):  # a user's function is written in JAX
            return cls()
        if not source._may_run_on_host(leaves, settings):
            return cls()
        shapes = network._of_structure(
            "shapes", lambda: tuple(table.shape for table in jax.tree.leaves(network._structure))
        )
        program: Any = structure, type(source), shapes, default_float()
        return cls(program, source._step_work + _STEP_OVERHEAD)

    @property
    def on_host(self) -> bool:
        if self.program is None:
            return False
        return _work_on_host[self.program] + _USUAL_STEPS * self.step_work < COMPILING_WORK

    def record(self, steps: int) -> None:
        """Count a solve on the host towards the cost of compiling its program."""
        _work_on_host[self.program] += steps * self.step_work

    def may_retry_on_host(self, status: Status) -> bool:
        """Return whether a compiled solve failed in a way that the host's float64 may not."""
        in_float32 = self.program is not None and not self.on_host and default_float() != np.float64
        return in_float32 and status in (Status.STALLED, Status.TIE, Status.NOT_FINITE)
