"""Users' functions as pytrees that `jit` can cache safely.

`jit` knows a function by its identity. So a function that reads a global would keep its first
answer, and each fresh lambda would compile again. Here a function is traced on every call and known
by the program that it traces to. The arrays that it closes over become leaves, with derivatives.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Jaxpr, Literal, Var

from hyperjax._utilities._arrays import default_float


class _Program:
    """A jaxpr that equals any other with the same operations, constants and derivative rules."""

    def __init__(self, jaxpr: Jaxpr, outputs: Any) -> None:
        self.jaxpr, self.outputs = jaxpr, outputs
        text = str(jaxpr)
        self._key = (text, outputs, *_left_out(jaxpr), *_custom_rules(jaxpr, text))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Program) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Staged:
    """A traced function. It takes arguments of the shapes that it was traced with."""

    constants: list[Any]
    parameters: list[Any]
    program: _Program = field(metadata={"static": True})

    def __call__(self, *args: Any) -> Any:
        inputs = [*self.parameters, *jax.tree.leaves(args)]
        outputs = jax.core.eval_jaxpr(self.program.jaxpr, self.constants, *inputs)
        return self.program.outputs.unflatten(outputs)

    def with_numbers_as_leaves(self) -> "Staged":
        """So that a lambda that closes over a changing float compiles once.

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
        jaxpr = jaxpr.replace(constvars=[*jaxpr.constvars, *freed], eqns=equations)
        constants = [*self.constants, *freed.values()]
        return Staged(constants, self.parameters, _Program(jaxpr, self.program.outputs))


def stage(function: Callable[..., Any], *examples: Any, extra: tuple[Any, ...] = ()) -> Staged:
    """Trace `function(*examples, *extra)` as a function of the examples alone.

    Floats and arrays in `extra`, and in the function itself if it is a Module, become leaves, so
    that changing them compiles nothing.
    """
    parameters, rest = eqx.partition((function, extra), _is_parameter)
    parameters = jax.tree.map(_as_array, parameters)

    def call(parameters: Any, *args: Any) -> Any:
        function, extra = eqx.combine(parameters, rest)
        return function(*args, *extra)

    closed, shapes = jax.make_jaxpr(call, return_shape=True)(parameters, *examples)
    program = _Program(closed.jaxpr, jax.tree.structure(shapes))
    return Staged([*map(_as_array, closed.consts)], jax.tree.leaves(parameters), program)


def _is_parameter(leaf: Any) -> bool:
    return isinstance(leaf, float) or eqx.is_array(leaf)


def _as_array(leaf: Any) -> Any:
    return np.asarray(leaf, default_float()) if isinstance(leaf, float) else leaf


def _left_out(jaxpr: Any) -> Iterator[Hashable]:
    """What a jaxpr's text may leave out: literals, callbacks, and the constants of inner jits."""
    atoms = [*jaxpr.outvars, *(atom for equation in jaxpr.eqns for atom in equation.invars)]
    yield from (_bytes(atom.val) for atom in atoms if isinstance(atom, Literal))
    for equation in jaxpr.eqns:
        if "callback" in equation.params:
            yield equation.params["callback"]
        for value in equation.params.values():
            for inner in value if isinstance(value, tuple) else (value,):
                if hasattr(inner, "eqns"):
                    yield from _closed(inner)


def _closed(jaxpr: Any) -> Iterator[Hashable]:
    yield from map(_bytes, getattr(jaxpr, "consts", ()))
    yield from _left_out(getattr(jaxpr, "jaxpr", jaxpr))


def _custom_rules(jaxpr: Any, text: str) -> tuple[Hashable, ...]:
    """The text only names a custom derivative, so it is known by what it traces to in turn."""
    if "custom_jvp" not in text and "custom_vjp" not in text:
        return ()

    def derivative(*inputs: Any) -> Any:
        count = len(jaxpr.constvars)
        outputs, pull_back = jax.vjp(
            lambda *inputs: jax.core.eval_jaxpr(jaxpr, inputs[:count], *inputs[count:]), *inputs
        )
        return pull_back(outputs)

    variables = [*jaxpr.constvars, *jaxpr.invars]
    try:
        rules = jax.make_jaxpr(derivative)(
            *(jax.ShapeDtypeStruct(v.aval.shape, v.aval.dtype) for v in variables)
        )
        return str(rules), *_closed(rules)
    except TypeError, ValueError, NotImplementedError:
        return (object(),)  # it cannot be known, so it equals no other


def _bytes(value: Any) -> bytes:
    is_key = jnp.issubdtype(jnp.result_type(value), jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(value) if is_key else value).tobytes()
