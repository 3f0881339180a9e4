"""What hypergraphs and multiplexes have in common."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

from hyperjax._arrays import default_float, is_traced
from hyperjax.networks._names import Names

T = TypeVar("T")


class Network:
    """An immutable pytree with named nodes, which remembers what is worked out from it."""

    node_names: Names
    edge_names: Names

    def __new__(cls, *fields: Any, **named: Any) -> Self:
        if len(fields) == 1:
            raise TypeError(f"build a {cls.__name__.lower()} with {cls.__name__}.from_edges(edges)")
        return super().__new__(cls)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.endswith("_cache")}

    @property
    def num_nodes(self) -> int:
        return len(self.node_names)

    @property
    def num_edges(self) -> int:
        return len(self.edge_names)

    def node_index(self, names: Any) -> Any:
        """The position of one node, or an array with the positions of several."""
        return self.node_names.positions(names, "node")

    @classmethod
    def _require(cls, given: Any, allow_empty: bool = False) -> None:
        if not isinstance(given, cls):
            raise TypeError(
                f"expected a {cls.__name__}, but got {type(given).__name__}: build one with "
                f"hj.{cls.__name__}.from_edges or hj.read_{cls.__name__.lower()}"
            )
        if not allow_empty and given._is_empty:
            raise ValueError(f"{given} has no edge with a member, so there is nothing to compute")

    @property
    def _is_empty(self) -> bool:
        return self.num_edges == 0

    def _of_structure(self, key: str, compute: Callable[[], T]) -> T:
        """A value that no weight affects, so that `with_weights` hands it on."""
        return _remembered(self._structure_cache, key, compute)

    def _of_weights(self, key: str, compute: Callable[[], T]) -> T:
        return _remembered(self._weights_cache, (key, default_float()), compute)

    def _reweighted(self, **weights: Any) -> Self:
        network = replace(self, **weights)  # type: ignore[type-var]
        network.__dict__["_structure_cache"] = self._structure_cache
        return network

    @cached_property
    def _structure_cache(self) -> dict[Any, Any]:
        return {}

    @cached_property
    def _weights_cache(self) -> dict[Any, Any]:
        return {}


def _remembered(cache: dict[Any, Any], key: Any, compute: Callable[[], T]) -> T:
    if key in cache:
        return cache[key]
    value = compute()
    if not is_traced(value):  # a tracer must not outlive its trace
        cache[key] = value
    return value
