"""Models as users give them: a preset, exponents, functions or Modules."""

import numbers
from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from hyperjax._utilities import Staged, default_float, positive, stage
from hyperjax.centrality._maps import Exp, Function, Log, Maps, Power

_PRESETS: dict[str, tuple[Any, ...]] = {
    "linear": (1, 1, 1, 1),
    "log-exp": (1, 0.5, Log(), Exp()),
    "max": (1, 1, 10, 0.1),
}
_POWERS = {"pow", "integer_pow", "sqrt", "cbrt", "square"}
_IDENTITIES = {"convert_element_type", "copy", "reshape"}


def _as_leaf(value: Any) -> Any:
    return jnp.asarray(value, float) if isinstance(value, numbers.Real) else value


class Exponents(eqx.Module):
    """The powers f(t) = t^f, g(t) = t^g, φ(t) = t^phi and ψ(t) = t^psi, as one pytree.

    >>> import hyperjax as hj, jax
    >>> h = hj.sunflower(4)
    >>> def core(exponents):
    ...     return hj.centrality.node_edge(h, exponents)[0]
    >>> print(f"{jax.grad(core)(hj.centrality.Exponents(g=0.5)).g:.3f}")
    0.222
    """

    f: Float[ArrayLike, ""] = eqx.field(default=1.0, converter=_as_leaf)
    g: Float[ArrayLike, ""] = eqx.field(default=1.0, converter=_as_leaf)
    phi: Float[ArrayLike, ""] = eqx.field(default=1.0, converter=_as_leaf)
    psi: Float[ArrayLike, ""] = eqx.field(default=1.0, converter=_as_leaf)

    @property
    def rho(self) -> Array:
        """The product of the four. Up to 1, the scores are unique."""
        return jnp.asarray(self.f) * self.g * self.phi * self.psi


def make_maps(model: str | Exponents, *overrides: Any) -> Maps:
    if isinstance(model, Exponents):
        given = model.f, model.g, model.phi, model.psi
    elif not isinstance(model, str):
        raise TypeError(
            f"expected a preset's name or an Exponents, but got {type(model).__name__}; "
            "give single maps by keyword, as f=, g=, phi= and psi="
        )
    elif model in _PRESETS:
        given = _PRESETS[model]
    else:
        raise ValueError(f"unknown preset {model!r}: choose {', '.join(map(repr, _PRESETS))}")
    chosen = (old if new is None else new for old, new in zip(given, overrides, strict=True))
    return Maps(*map(_as_map, chosen, Maps._fields))


def _as_map(value: Any, name: str) -> Any:
    if isinstance(value, Log | Exp):
        return value
    return _from_function(value, name) if callable(value) else _power(value, name)


def _power(value: Any, name: str) -> Power:
    return Power(positive(value, f"the exponent of {name}"))


def _from_function(function: Callable[..., Any], name: str) -> Any:
    """Powers, logarithms and exponentials are recognised, for their range and their theory."""
    if isinstance(function, np.ufunc):
        function = getattr(jnp, function.__name__, function)
    one = np.ones((), default_float())
    try:
        staged = _stage_entrywise(function, one)
    except jax.errors.JAXTypeError as error:
        raise TypeError(
            f"{name} must be written with jax.numpy, not with NumPy, math or Python's `if`"
        ) from error
    operations = _operations_on_argument(staged)
    if operations is not None and set(operations) <= _POWERS:
        return _power(jax.jvp(staged, (one,), (one,))[1], name)  # the slope of t^p at 1 is p
    if operations == ["log"] and name in ("f", "phi"):
        return Log()
    if operations == ["exp"] and name in ("g", "psi"):
        return Exp()
    return Function(staged.with_numbers_as_leaves())


def _stage_entrywise(function: Callable[..., Any], example: np.ndarray) -> Staged:
    def staged_for(shape: tuple[int, ...]) -> Staged:
        def on_scalar(t: Array, function: Callable[..., Any]) -> Array:
            return jnp.asarray(function(t.reshape(shape)), t.dtype).reshape(())

        return stage(on_scalar, example, extra=(function,))

    try:
        return staged_for(())
    except TypeError, ValueError, IndexError:
        return staged_for((1,))  # it was written for vectors


def _operations_on_argument(staged: Staged) -> list[str] | None:
    """The operations from argument to result, if each takes the last one's result as its base."""
    jaxpr: Any = staged.program.jaxpr
    chain, operations = [jaxpr.invars[-1]], []
    for equation in jaxpr.eqns:
        used = [atom for atom in equation.invars if any(atom is link for link in chain)]
        if not used:
            continue
        if len(used) > 1 or equation.invars[0] is not chain[-1]:
            return None
        chain.append(equation.outvars[0])
        if equation.primitive.name not in _IDENTITIES or chain[-1].aval.dtype.kind != "f":
            operations.append(equation.primitive.name)
    return operations if jaxpr.outvars[0] is chain[-1] else None
