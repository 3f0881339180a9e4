"""Models as users give them: a preset, exponents, functions or Modules."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from hyperjax._utilities import Staged, checked_exponent, default_float, stage
from hyperjax.centrality._maps import Exp, Function, Log, Maps, Power
lazy from hyperjax.centrality._exponents import Exponents

_PRESETS: dict[str, tuple[Any, ...]] = {
    "linear": (1, 1, 1, 1),
    "log-exp": (1, 0.5, Log(), Exp()),
    "max": (1, 1, 10, 0.1),
}
_POWERS = {"pow", "integer_pow", "sqrt", "cbrt", "square"}
_IDENTITIES = {"convert_element_type", "copy", "reshape"}


def make_maps(model: str | Exponents, *overrides: Any) -> Maps:
    """Return the maps of a preset or of exponents, with those that are not None in their place."""
    if isinstance(model, str):
        if model not in _PRESETS:
            raise ValueError(f"unknown preset {model!r}: choose {', '.join(map(repr, _PRESETS))}")
        given = _PRESETS[model]
    elif isinstance(model, Exponents):
        given = model.f, model.g, model.phi, model.psi
    else:
        raise TypeError(
            f"expected a preset's name or an Exponents, but got {type(model).__name__}; "
            "give single maps by keyword, as f=, g=, phi= and psi="
        )
    chosen = (old if new is None else new for old, new in zip(given, overrides, strict=True))
    return Maps(*map(_as_map, chosen, Maps._fields))


def _as_map(value: Any, name: str) -> Any:
    if isinstance(value, Log | Exp):
        return value
    return _from_function(value, name) if callable(value) else _power(value, name)


def _power(value: Any, name: str) -> Power:
    return Power(checked_exponent(value, f"the exponent of {name}"))


def _from_function(function: Callable[..., Any], name: str) -> Any:
    """Return a function as a map. Powers, logarithms and exponentials are recognised as such."""
    if isinstance(function, np.ufunc):
        function = getattr(jnp, function.__name__, function)
    one = np.ones((), default_float())
    try:
        staged = _stage_entrywise(function, one, name)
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


def _stage_entrywise(function: Callable[..., Any], example: np.ndarray, name: str) -> Staged:
    def staged_for(shape: tuple[int, ...]) -> Staged:
        def on_scalar(t: Array, function: Callable[..., Any]) -> Array:
            image = jnp.asarray(function(t.reshape(shape)), t.dtype)
            if image.size != 1:
                raise ValueError(
                    f"{name} must act on each entry alone, but returns shape {image.shape} for one "
                    "number. For an update that holds a vector with an entry for each node or "
                    "edge, use hj.centrality.solve(update, h), with h.to_edges and h.to_nodes."
                )
            return image.reshape(())

        return stage(on_scalar, example, extra=(function,))

    try:
        return staged_for(())
    except TypeError, ValueError, IndexError:
        return staged_for((1,))  # it was written for vectors


def _operations_on_argument(staged: Staged) -> list[str] | None:
    """Return the operations from argument to result, if each has the last one's as its base."""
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
