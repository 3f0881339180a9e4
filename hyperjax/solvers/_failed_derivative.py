"""Raising when the linear solve for a derivative fails, wherever its result is concrete.

That solve runs in a compiled program, which can only give NaN. So the tangents pass through an
identity on their way into it and on their way out, in either order. Compiled, the identity is
nothing. Run eagerly, as under plain `grad`, it raises if NaN comes out although none went in.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from hyperjax._utilities import SymbolicZero, primitive
from hyperjax.solvers._status import ConvergenceError

_MESSAGE = (
    "the solve converged, but its derivative is NaN. The derivative takes a linear solve of its "
    "own, with the same max_iter and tol, and a warm start does not shorten that one: raise "
    'max_iter, loosen tol, or use jax.config.update("jax_enable_x64", True). If none of those '
    "helps, there is no derivative here, as at a tie, or for an eigenpair that has not converged."
)


@dataclass(eq=False)
class _Watch:
    """What the identities around one solve share."""

    forward: bool  # whether to check forward derivatives too
    nan_entered: bool = False


def raising_on_nan(
    differentiable: Callable[[Any, Any, Any], Any],
    solver: Any,
    solution: Any,
    answer: Any,
    forward: bool,
) -> Any:
    """Return `differentiable(solver, solution, answer)`, with derivatives that raise, not give NaN.

    Without `forward`, NaN may come out in forward mode, as it does for answers that have none.
    """
    watch = _Watch(forward)

    def watched(tree: Any, leaving: bool) -> Any:
        def mark(leaf: Any) -> Any:
            if isinstance(leaf, jax.core.Tracer) and jnp.issubdtype(leaf.dtype, jnp.inexact):
                return _identity(leaf, watch=watch, leaving=leaving, mode="value")
            return leaf

        return jax.tree.map(mark, tree)

    return watched(differentiable(watched(solver, False), solution, answer), True)


def _check(values: Any, watch: _Watch, leaving: bool, mode: str) -> Any:
    if mode == "value" or (mode == "forward" and not watch.forward):
        return values
    xp: Any = jnp if isinstance(values, jax.Array) and len(values.devices()) > 1 else np
    if not leaving:
        watch.nan_entered |= not xp.isfinite(values).all()
    elif not watch.nan_entered and xp.isnan(values).any():
        raise ConvergenceError(_MESSAGE)
    return values


def _jvp(primals: Any, tangents: Any, mode: str, **rest: Any) -> tuple[Any, Any]:
    tangent = _identity(*tangents, mode="forward" if mode == "value" else mode, **rest)
    return _identity(*primals, mode=mode, **rest), tangent


def _transpose(cotangent: Any, _: Any, watch: _Watch, leaving: bool, mode: str) -> list[Any]:
    if isinstance(cotangent, SymbolicZero):
        return [cotangent]
    return [_identity(cotangent, watch=watch, leaving=not leaving, mode="reverse")]


_identity: Callable[..., Any] = primitive(
    "raise_on_nan",
    compiled=lambda values, **_: values,
    eager=_check,
    shape=lambda values, **_: values,
    batch=lambda arguments, axes, **static: (_identity(*arguments, **static), axes[0]),
    jvp=_jvp,
    transpose=_transpose,
)
