"""What hypergraphs and multiplexes have in common."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from jaxtyping import Array, Bool

from hyperjax._kernels import NeighbourTable, Sharded, is_on_cpu
from hyperjax._utilities import (
    array_module,
    default_float,
    has_rounding,
    is_traced,
    placed,
    scalar,
    under_jit,
)
from hyperjax.networks._names import Names
from hyperjax.networks._padding import Counts
from hyperjax.networks._weights import as_weights


class Network:
    """An immutable pytree with named nodes, which remembers what is worked out from it."""

    node_names: Names
    edge_names: Names
    _counts: Counts | None  # if it is padded, for a stack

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

    @property
    def node_mask(self) -> Bool[Array, " nodes"]:
        """False for the nodes that are only the padding of a stack."""
        return self._mask("nodes")

    @property
    def edge_mask(self) -> Bool[Array, " edges"]:
        """False for the edges that are only the padding of a stack."""
        return self._mask("edges")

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
        given._refuse_batch()
        if not allow_empty and given._is_empty:
            raise ValueError(f"{given} has no edge with a member, so there is nothing to compute")

    @property
    def _batch(self) -> tuple[int, ...]:
        """The axes of a stack that no `vmap` has taken away."""
        return () if self._counts is None else getattr(self._counts.nodes, "shape", ())

    def _refuse_batch(self) -> None:
        if self._batch:
            raise TypeError(
                f"this is a stack of {self._batch[0]:,} networks: call a centrality on it with "
                "jax.vmap, as in jax.vmap(hj.centrality.node_edge)(batch), and anything else on "
                "each of the networks themselves"
            )

    def _refuse_stack(self, why: str = "this needs a network's own structure") -> None:
        if self._counts is not None:
            raise TypeError(
                f"{why}, so it cannot take a stack or one of its padded members: call it on each "
                "of the networks themselves"
            )

    def _count(self, of: str) -> Array:
        """Return the number of "nodes", "edges" or "layers", without the padding of a stack."""
        if self._counts is None:
            return scalar(getattr(self, f"num_{of}"), np.int32)
        return getattr(self._counts, of)

    def _mask(self, of: str) -> Array:
        count = self._count(of)
        ends = array_module(count).asarray(count)[..., None]
        return placed(ends > np.arange(getattr(self, f"num_{of}")))

    def _own(self, values: Any, of: str, padding: float = 0) -> Any:
        """Return the values of the "nodes" or "edges", with `padding` in a stack's padding."""
        if self._counts is None:
            return values
        xp = array_module(values, self._counts)
        return xp.where(self._mask(of), xp.asarray(values), padding)

    def _named(self, text: str) -> str:
        """Return the repr, given a description of the network's contents."""
        kind = type(self).__name__
        if self._counts is None:
            return f"{kind}({text})"
        return f"{kind}({''.join(f'stack of {k:,}, ' for k in self._batch)}padded to {text})"

    @property
    def _is_empty(self) -> bool:
        return self.num_edges == 0

    @property
    def _structure(self) -> Any:
        """The pytree of tables, which no weight affects."""
        raise NotImplementedError

    @property
    def _table(self) -> NeighbourTable:
        """The table that lists every incidence or link, and stands for the others."""
        raise NotImplementedError

    @property
    def _step_work(self) -> int:
        """About how many array entries a centrality's step goes through on the host."""
        raise NotImplementedError

    @property
    def _largest_degree(self) -> Array:
        """The most edges or links that a node has, whatever their weights."""

        def count() -> Array:
            counts = self._edge_counts()
            return placed(array_module(counts).asarray(counts).max(keepdims=True).reshape(()))

        return self._of_structure("largest degree", count)

    def _edge_counts(self) -> Any:
        raise NotImplementedError

    def _is_plain(self, *parameters: Any) -> bool:
        """Return whether a call on the network and the parameters has no tracers and no shards."""
        if self._counts is not None or isinstance(self._table, Sharded):
            return False
        return not (is_traced(self, parameters) or under_jit())

    @property
    def _is_on_cpu(self) -> bool:
        return is_on_cpu(self._table.head)

    @property
    def _weight_resolution(self) -> float:
        """The relative error that storing the weights may have made. Whole numbers have none.

        A solve in float64 must not settle a tie by the rounding of weights to float32.
        """

        def measure() -> float:
            weights = (np.asarray(w) for name, w in vars(self).items() if name.endswith("_weights"))
            rounded = any(w.dtype == np.float32 and has_rounding(w) for w in weights)
            return 4 * float(np.finfo(np.float32).eps) * rounded

        return self._of_weights("resolution", measure)

    def _of_structure[T](self, key: str, compute: Callable[[], T]) -> T:
        """Cache a value that no weight affects, so that `with_weights` hands it on."""
        return _remembered(self._structure_cache, key, compute)

    def _of_weights[T](self, key: str, compute: Callable[[], T]) -> T:
        """Cache a value that depends on the weights, for as long as they are concrete."""
        return _remembered(self._weights_cache, (key, default_float()), compute)

    def _with_weights(self, **given: Any) -> Self:
        """Return a copy with the weights that a user gave for "edge", "node" or "layer"."""
        weights = {}
        for kind, values in given.items():
            names, current = getattr(self, f"{kind}_names"), getattr(self, f"{kind}_weights")
            real = self._counts and self._mask(f"{kind}s")
            weights[f"{kind}_weights"] = as_weights(values, names, kind, current, real)
        return self._reweighted(**weights)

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


def _remembered[T](cache: dict[Any, Any], key: Any, compute: Callable[[], T]) -> T:
    if key in cache:
        return cache[key]
    value = compute()
    if not is_traced(value):  # a tracer must not outlive its trace
        cache[key] = value
    return value
