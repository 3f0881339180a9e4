"""The fixed point of any map on pytrees."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, ArrayLike, PyTree

from hyperjax._utilities import Staged, default_float, stage
from hyperjax.solvers._fixed_point._iteration import Report
from hyperjax.solvers._fixed_point._problem import PASSES, Advice, Problem, Progress, Vector
from hyperjax.solvers._fixed_point._repulsion import Repulsion
from hyperjax.solvers._settings import MAX_ITER, check_settings
from hyperjax.solvers._solve import solve
from hyperjax.solvers._status import Outcome


@jax.tree_util.register_dataclass
@dataclass(frozen=True, eq=False, repr=False)
class Solution(Outcome):
    """The fixed point, as `value`, with `converged`, `status`, `steps` and `error`."""

    value: PyTree
    report: Report

    def __repr__(self) -> str:
        return f"Solution(value={self.value!r}, status={self.status!r}, steps={self.steps!r})"


def fixed_point(
    step: Callable[[PyTree, Any], PyTree],
    init: PyTree,
    args: Any = None,
    *,
    tol: ArrayLike | None = None,
    max_iter: ArrayLike = MAX_ITER,
    throw: bool = True,
) -> Solution:
    """Solve x = step(x, args), by repeating `step` with guarded Anderson acceleration.

    Where there are several fixed points, it finds the one that repeating `step` would reach.

    The solution is differentiable, forward and reverse and to second order, in `args` and in
    whatever `step` closes over. Its derivatives come from the implicit function theorem, so their
    memory does not depend on the number of steps.

    Args:
        step: Returns a pytree with the structure and shapes of its first argument.
        init: Where to start: a pytree of real arrays, or an earlier `Solution`.
        args: Any pytree.
        tol: The bound on the estimated distance to the solution, in the 1-norm, relative to the
            solution's own norm if that exceeds 1. The default is 1e-7, or 1e-4 in float32.
        max_iter: The most steps to take, here and in each derivative's solve.
        throw: If true, a failure raises `ConvergenceError`, or gives NaN under `jit` and `vmap`.
            If false, it returns the last iterate.

    >>> import hyperjax as hj, jax
    >>> def root(a):
    ...     return hj.solvers.fixed_point(lambda x, a: (x + a / x) / 2, 1.0, a).value
    >>> print(f"{root(4.0):.4f} {jax.grad(root)(4.0):.4f}")
    2.0000 0.2500
    """
    init = jax.tree.map(_as_real, init.value if isinstance(init, Solution) else init)
    if not any(leaf.size for leaf in jax.tree.leaves(init)):
        raise ValueError("init has no entries to solve for")

    def checked(step: Callable[[PyTree, Any], PyTree], x: PyTree, args: Any) -> PyTree:
        image = step(x, args)
        if (shapes := jax.tree.map(jnp.shape, image)) != jax.tree.map(jnp.shape, x):
            raise ValueError(
                f"step must return the shapes of init, {jax.tree.map(jnp.shape, x)}, "
                f"but returns {shapes}"
            )
        return jax.tree.map(lambda new, old: _as_real(new).astype(old.dtype), image, x)

    staged = stage(lambda x, step, args: checked(step, x, args), init, extra=(step, args))
    tol, max_iter = check_settings(tol, max_iter, jnp.result_type(*jax.tree.leaves(init)))
    value, _, report = solve(_OnPytrees(staged, init), tol, max_iter, throw)
    return Solution(value, report)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class _OnPytrees(Problem):
    function: Staged
    init: PyTree

    @property
    def hidden_work(self) -> int:
        return PASSES * sum(leaf.size for leaf in jax.tree.leaves(self.init))

    def start(self, tol: Array, max_iter: Array) -> tuple[Vector, Repulsion]:
        x = ravel_pytree(self.init)[0]
        return x, Repulsion.before(x, tol, max_iter)

    def advance(self, x: Vector, carry: Repulsion, progress: Progress) -> tuple[Any, Any, Advice]:
        start = ravel_pytree(self.init)[0]
        return carry.advance(lambda x: self.step(x)[0], start, x, progress.steps)

    def step(self, x: Vector) -> tuple[Vector, PyTree]:
        image = self.function(ravel_pytree(self.init)[1](x))
        return ravel_pytree(image)[0], image

    def answer(self, x: Vector, image: Vector, carry: Repulsion) -> PyTree:
        return ravel_pytree(self.init)[1](image)


def _as_real(leaf: Any) -> Any:
    dtype = jnp.result_type(leaf)
    if jnp.issubdtype(dtype, jnp.complexfloating):
        raise TypeError("fixed_point solves for real arrays: split complex ones into two parts")
    return jnp.asarray(leaf, dtype if dtype in (np.float32, np.float64) else default_float())
