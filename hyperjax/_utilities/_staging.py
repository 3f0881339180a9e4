"""Users' functions as pytrees that `jit` can cache safely.

`jit` knows a function by its identity. So a function that reads a global would keep its first
answer, and each fresh lambda would compile again. Here a function is traced on every call and known
by the program that it traces to. The arrays that it closes over become leaves, with derivatives.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Jaxpr, Literal, Var
from jax.extend.core.primitives import custom_jvp_call_p, custom_vjp_call_p

from hyperjax._utilities._arrays import default_float

_ARRAYS = np.ndarray, np.generic, jax.Array
_CUSTOM_RULE = object()  # in a key, it marks a call that has a custom derivative


class _Program:
    """A jaxpr that equals any other with the same operations, constants and derivative rules."""

    def __init__(self, jaxpr: Jaxpr, outputs: Any) -> None:
        self.jaxpr, self.outputs = jaxpr, outputs
        self._key = (outputs, *_key(jaxpr))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Program) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Staged:
    """A traced function. It takes arguments of the shapes that it was traced with.

    The inputs of its jaxpr are the constants, then the parameters, and last the arguments.
    """

    constants: list[Any]
    parameters: list[Any]
    program: _Program = field(metadata={"static": True})

    def __call__(self, *args: Any) -> Any:
        inputs = [*self.constants, *self.parameters, *jax.tree.leaves(args)]
        return self.program.outputs.unflatten(_evaluate(self.program.jaxpr, *inputs))

    def with_numbers_as_leaves(self) -> Staged:
        """The same function with its float literals as constants, so changing one compiles nothing.

        Small halves and whole numbers stay, since XLA turns a power of those into something faster.
        """
        jaxpr, freed = self.program.jaxpr, {}

        def free(atom: Any) -> Any:
            if not (hasattr(atom, "val") and atom.aval.dtype.kind == "f"):  # a float literal
                return atom
            if abs(value := np.asarray(atom.val, atom.aval.dtype)) <= 3 and value % 0.5 == 0:
                return atom
            freed[variable := Var(atom.aval)] = value
            return variable

        equations = [each.replace(invars=[*map(free, each.invars)]) for each in jaxpr.eqns]
        if not freed:
            return self
        jaxpr = jaxpr.replace(invars=[*freed, *jaxpr.invars], eqns=equations)
        constants = [*freed.values(), *self.constants]
        return Staged(constants, self.parameters, _Program(jaxpr, self.program.outputs))


def stage(function: Callable[..., Any], *examples: Any, extra: tuple[Any, ...] = ()) -> Staged:
    """Trace `function(*examples, *extra)` as a function of the examples alone.

    Floats and arrays in `extra`, and in the function itself if it is a Module, become leaves, so
    that changing them compiles nothing.
    """
    structure: Any
    leaves, structure = jax.tree.flatten((function, extra))
    found = {
        k: _as_array(leaf) for k, leaf in enumerate(leaves) if isinstance(leaf, (float, *_ARRAYS))
    }

    def call(parameters: dict[int, Any], *args: Any) -> Any:
        function, extra = structure.unflatten(parameters.get(*each) for each in enumerate(leaves))
        return function(*args, *extra)

    traced, shapes = jax.make_jaxpr(call, return_shape=True)(found, *examples)
    # A cached program must not hold the constants, which may be large arrays or tracers.
    program = _Program(traced.with_consts([]), jax.tree.structure(shapes))
    return Staged([*map(_as_array, traced.consts)], [*found.values()], program)


def _as_array(leaf: Any) -> Any:
    return np.asarray(leaf, default_float()) if isinstance(leaf, float) else leaf


def _evaluate(jaxpr: Jaxpr, *inputs: Any) -> list[Any]:
    return jax.core.eval_jaxpr(jaxpr, [], *inputs)


def _key(jaxpr: Jaxpr) -> tuple[Hashable, ...]:
    """A value that two jaxprs share only if they compute the same values and first derivatives.

    A custom derivative is a Python function, so it is known by what it traces to in turn. A "high"
    jaxpr has operations that are Python objects, and JAX may make one of any `custom_jvp`,
    `custom_vjp` or `checkpoint`. Those are known by what they and their derivatives expand to.
    """

    def derivative(*inputs: Any) -> Any:
        outputs, pull_back = jax.vjp(partial(_evaluate, jaxpr), *inputs)
        return pull_back(outputs)

    def expanded(function: Callable[..., Any]) -> Iterator[Hashable]:
        shapes = [
            jax.ShapeDtypeStruct(each.shape, each.dtype, weak_type=each.weak_type)
            for each in jaxpr.in_avals
        ]
        low = jax.jit(function).trace(*shapes).lojax.jaxpr
        if len(low.invars) != len(shapes):
            raise ValueError("a rule closes over values that are not among the inputs")
        return _describe(low)

    try:
        values = tuple(expanded(partial(_evaluate, jaxpr)) if jaxpr.is_high else _describe(jaxpr))
        if jaxpr.is_high or any(part is _CUSTOM_RULE for part in values):
            return *values, *expanded(derivative)
        return values
    except TypeError, ValueError, NotImplementedError:
        return (object(),)  # the function cannot be known, so it equals no other


def _describe(jaxpr: Jaxpr) -> Iterator[Hashable]:
    """Everything in a jaxpr but its custom derivatives, with variables numbered as they appear.

    The jaxpr's text would not do, since it rounds numbers, and omits constants and some parameters.
    """
    numbers: dict[Var, int] = {}

    def atoms(given: list[Any]) -> tuple[Hashable, ...]:
        return tuple(
            (
                a.aval,
                _bytes(a.val) if isinstance(a, Literal) else numbers.setdefault(a, len(numbers)),
            )
            for a in given
        )

    yield atoms(jaxpr.all_invars), tuple(map(_bytes, jaxpr.consts)), len(jaxpr.eqns)
    for equation in jaxpr.eqns:
        yield equation.primitive, equation.ctx, atoms(equation.invars), atoms(equation.outvars)
        if equation.primitive in (custom_jvp_call_p, custom_vjp_call_p):
            yield _CUSTOM_RULE
            yield from _describe(equation.params["call_jaxpr"])
        else:
            # A reduction holds its Python function too, beside the jaxpr that it traced to.
            known = (each for each in equation.params.items() if each[0] != "computation")
            yield from _describe_parameter(tuple(known))
    yield atoms(jaxpr.outvars)


def _describe_parameter(value: Any) -> Iterator[Any]:
    """A parameter of an operation. One of an unknown kind is compared as JAX itself compares it."""
    if isinstance(value, Jaxpr):
        yield from _describe(value)
    elif isinstance(value, tuple):
        yield len(value)
        for part in value:
            yield from _describe_parameter(part)
    else:
        yield type(value), value


def _bytes(value: Any) -> bytes:
    is_key = jnp.issubdtype(jnp.result_type(value), jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(value) if is_key else value).tobytes()
