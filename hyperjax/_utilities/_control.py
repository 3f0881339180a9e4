"""Control flow that runs in Python on concrete values, and is staged for XLA on traced ones.

With these and `array_module`, one source serves both the host and a compiled program. Within a
program, a branch on a concrete condition is decided while it is traced, and is never compiled.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce, wraps
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.core import Tracer

from hyperjax._utilities._arrays import is_traced
from hyperjax._utilities._primitives import any_in_batch

_STATIC_TYPES = bool, np.int32, np.float32, np.float64


def select(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Return one of two pytrees, according to a scalar condition."""
    if isinstance(condition, Tracer):
        return jax.tree.map(partial(jnp.where, condition), chosen, otherwise)
    return chosen if condition else otherwise


def all_of(*conditions: Any) -> Any:
    """Return the conjunction of scalar conditions, which is concrete if a concrete one is false."""
    if not all(each for each in conditions if not isinstance(each, Tracer)):
        return np.False_
    return reduce(operator.and_, conditions, np.True_)


def possibly(condition: Any) -> bool:
    """Return whether a scalar condition is true, or is traced and so may be."""
    return isinstance(condition, Tracer) or bool(condition)


def branch[T](condition: Any, general: Callable[[], T], special: Callable[[], T]) -> T:
    """Return `general()` if the condition holds, and otherwise the cheaper `special()`.

    Under `vmap` the whole batch takes the general way if any member needs it, so only one way runs.
    """
    if isinstance(condition, Tracer):
        return lax.cond(any_in_batch(condition), general, special)
    return general() if condition else special()


def batched_cond[T](condition: Any, compute: Callable[[], T], otherwise: T) -> T:
    """Return `compute()` or `otherwise`. `vmap` too skips the work, unless a member needs it."""
    return branch(condition, lambda: select(condition, compute(), otherwise), lambda: otherwise)


def update_if[T](condition: Any, update: Callable[[T], T], value: T) -> T:
    """Return `update(value)` if the condition holds, and otherwise `value`. It has no derivatives.

    It is a loop of at most one turn, which unlike a branch copies nothing that it passes through.
    XLA moves out of the loop, and so always runs, any work that does not depend on `value`.
    """
    if isinstance(condition, Tracer):
        first = condition, value
        return lax.while_loop(lambda s: s[0], lambda s: (~s[0], update(s[1])), first)[1]
    return update(value) if condition else value


def while_loop[T](going_on: Callable[[T], Any], step: Callable[[T], T], state: T) -> T:
    """Repeat `step` while `going_on(state)` holds, and return the last state."""
    if is_traced(state):
        return lax.while_loop(going_on, step, state)
    while going_on(state):
        state = step(state)
    return state


def jit_off_host[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Decorate a function so that it is compiled, unless no argument holds a JAX array."""
    compiled = jax.jit(function)

    @wraps(function)
    def call(*args: P.args, **options: P.kwargs) -> T:
        if any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(args)):
            return compiled(*args, **options)
        with np.errstate(all="ignore"):
            return function(*args, **options)

    return call


def frozen[T](tree: T) -> T:
    """Return the pytree without derivatives. Under plain `grad` that leaves concrete values."""
    return jax.tree.map(lambda a: lax.stop_gradient(a) if isinstance(a, Tracer) else a, tree)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _Constant:
    value: Any = field(metadata={"static": True})
    dtype: np.dtype = field(metadata={"static": True})


def with_static_scalars[T](tree: T) -> T:
    """Make the concrete scalars a static part of the pytree, so that they stay concrete in `jit`.

    `for_compiling` brings them back.
    """

    def static(leaf: Any) -> Any:
        if isinstance(leaf, Tracer) or np.ndim(leaf) or jnp.result_type(leaf) not in _STATIC_TYPES:
            return leaf
        return _Constant(np.asarray(leaf).item(), jnp.result_type(leaf))

    return jax.tree.map(static, tree)


def for_compiling[T](tree: T) -> T:
    """Return the pytree with its static scalars as NumPy's, and its arrays hidden from XLA.

    Data that a user's `jit` closes over is constant, and XLA would spend seconds folding it.
    """
    return jax.tree.map(
        lambda leaf: leaf.dtype.type(leaf.value) if isinstance(leaf, _Constant) else leaf,
        lax.optimization_barrier(tree) if is_traced(tree) else tree,
        is_leaf=lambda node: isinstance(node, _Constant),
    )
