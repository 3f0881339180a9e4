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

from hyperjax._utilities import Staged, default_float, scalar
from hyperjax.centrality._engine._method import Method
from hyperjax.solvers import CRAWLING_STEPS, Report, Status

# Work is counted in array entries, of which the host goes through about one a nanosecond.
COMPILING_WORK = 1_000_000_000
_STEP_OVERHEAD = 200_000  # Python's own share of a step
_USUAL_STEPS = 20
_MOST_DOUBTED_STEPS = 2000  # a warm-up may take half, and the longest needs 1,000

_work_on_host: Counter[Hashable] = Counter()


@dataclass(frozen=True)
class Placement:
    """Where one call runs. `program` is None if it must begin compiled."""

    program: Hashable | None = None
    step_work: int = 0
    is_plain: bool = False  # whether the host can take over, as it can from an accelerator too

    @classmethod
    def of(cls, method: Method, network: Any, settings: Any) -> Self:
        source, parameters = method.network, replace(method, network=None)
        leaves, structure = jax.tree.flatten(parameters, lambda node: isinstance(node, Staged))
        if any(isinstance(leaf, Staged) for leaf in leaves):  # a user's function is written in JAX
            return cls()
        if not source._is_plain(leaves, settings):
            return cls()
        step_work = source._step_work + _STEP_OVERHEAD
        if not network._is_on_cpu:
            return cls(None, step_work, is_plain=True)
        shapes = network._of_structure(
            "shapes", lambda: tuple(table.shape for table in jax.tree.leaves(network._structure))
        )
        program: Any = structure, type(source), shapes, default_float()
        return cls(program, step_work, is_plain=True)

    @property
    def on_host(self) -> bool:
        if self.program is None:
            return False
        return _work_on_host[self.program] + _USUAL_STEPS * self.step_work < COMPILING_WORK

    def record(self, steps: int) -> None:
        """Count a solve on the host towards the cost of compiling its program."""
        _work_on_host[self.program] += steps * self.step_work

    def may_retry_on_host(self, status: Status, tol: Any, max_iter: Any) -> bool:
        """Return whether a compiled solve failed in a way that the host may not.

        The host has float64, and Newton's method for a solve that crawls.
        """
        if not self.is_plain or float(tol) < 4 * np.finfo(default_float()).eps:
            return False
        if status == Status.MAX_ITER:
            return int(max_iter) > CRAWLING_STEPS
        return status in (Status.STALLED, Status.TIE, Status.NOT_FINITE)

    def doubts(self, report: Report, tol: Any, max_iter: Any) -> bool:
        """Return whether a compiled solve crawled, on a network that the host can soon check."""
        return self._host_checks(tol, max_iter) and int(report.steps) > CRAWLING_STEPS

    def compiled_settings(self, tol: Any, max_iter: Any) -> tuple[Any, Any]:
        """Return the settings, with fewer steps if the host would solve again after so many."""
        cut = self._host_checks(tol, max_iter) and int(max_iter) > _MOST_DOUBTED_STEPS
        return tol, scalar(_MOST_DOUBTED_STEPS, np.int32) if cut else max_iter

    def _host_checks(self, tol: Any, max_iter: Any) -> bool:
        small = self.is_plain and self.step_work < 3 * _STEP_OVERHEAD
        return small and self.may_retry_on_host(Status.STALLED, tol, max_iter)
