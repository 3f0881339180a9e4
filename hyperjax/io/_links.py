"""What a reader found in a file of a multiplex, and which of its links are listed both ways."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from hyperjax.networks import Attributes, Columns, Multiplex, Names


class Links(NamedTuple):
    node_names: Names
    ends: np.ndarray  # for each link, the positions of its source and of its target
    layer_names: Names
    layers: np.ndarray
    weights: np.ndarray
    line_at: Callable[[Any], Any]
    attributes: Mapping[str, list[Any]] = {}  # of the nodes, by column, with None for a gap
    one_way: np.ndarray | None = None  # which links are directed, if the file says

    def select(self, kept: np.ndarray) -> Links:
        """Return the links in a mask, with every node and layer."""
        if kept.all():
            return self
        rows, ways = np.flatnonzero(kept), None if self.one_way is None else self.one_way[kept]
        links = self._replace(ends=self.ends[rows], layers=self.layers[rows], one_way=ways)
        return links._replace(weights=self.weights[rows], line_at=lambda k: self.line_at(rows[k]))

    def within_layers(self, crosses: np.ndarray, interlayer: bool | None) -> Links:
        """Return the links that do not cross between layers, if the user leaves the others out."""
        if crosses.any() and interlayer is None:
            *first, last = (str(self.line_at(k)) for k in np.flatnonzero(crosses)[:3])
            lines = f"lines {', '.join(first)} and {last} link" if first else f"line {last} links"
            raise ValueError(
                f"{lines} the layers to each other ({crosses.sum():,} in all), but in a multiplex "
                "every link lies within one layer: pass interlayer=False to leave such links out"
            )
        return self.select(~crosses)

    def build(self, directed: bool | None) -> Multiplex:
        one_way = np.full(len(self.layers), bool(directed))
        if self.one_way is not None:
            one_way = self.one_way & (directed is None or directed)
        is_directed, kept = bool(directed or one_way.any()), np.ones(len(one_way), bool)
        if not one_way.all():
            is_known = directed is not None or self.one_way is not None
            kept[~one_way] = ~self.select(~one_way)._mirrors(is_known)
        _, ends, _, layers, weights, *_ = self.select(kept)
        if is_directed and not one_way.all():  # then an undirected link is one link each way
            back = ~one_way[kept] & (ends[:, 0] != ends[:, 1])
            ends = np.concatenate([ends, ends[back, ::-1]])
            layers, weights = np.append(layers, layers[back]), np.append(weights, weights[back])
        names = self.node_names, self.layer_names
        m = Multiplex._from_codes(ends[:, 0], ends[:, 1], layers, *names, weights, is_directed)
        columns = self.attributes.items()
        cells = ((k, {t: v}) for t, each in columns for k, v in enumerate(each) if v is not None)
        return m._carrying(Attributes(Columns.from_rows(cells)))

    def _mirrors(self, is_undirected: bool) -> np.ndarray:
        """Return a mask of the links that repeat an earlier one the other way, each at most one."""
        sources, targets = self.ends.T
        pairs = np.minimum(sources, targets).astype(np.int64) << 31 | np.maximum(sources, targets)
        mirrors, single = np.zeros(len(pairs), bool), sources != targets
        # One sort of hashes shows the links that may be listed both ways: often few or none.
        hashes = (pairs ^ self.layers * np.int64(0x9E3779B97F4A7C1)) & (2**62 - 1)
        marked = np.sort(hashes << 1 | (sources < targets))
        if not len(both := marked[:-1][marked[:-1] ^ marked[1:] == 1] >> 1):
            return mirrors
        columns = {"pair": pairs, "layer": self.layers, "weight": self.weights}
        few = pd.DataFrame(columns | {"way": sources < targets})[pd.Index(hashes).isin(both)]
        # The kth copy of a link pairs off with its kth copy the other way.
        copies = few.assign(way=few.groupby(list(few), sort=False).cumcount())
        mirrors[few.index], single[few.index] = copies.duplicated(), ~copies.duplicated(keep=False)
        left = few[single[few.index]].drop_duplicates(["pair", "layer", "way"])
        left = left[left.duplicated(["pair", "layer"], keep=False)]
        for _, unequal in left.groupby(["pair", "layer"]):
            one, other = (f"{self.line_at(k)} has {self.weights[k]}" for k in unequal.index)
            raise ValueError(
                f"line {one} for a link's weight, and line {other} the other way: make them equal"
                f"{', or pass directed=True' * (self.one_way is None)}"
            )
        if single.any() and mirrors.any() and not is_undirected:
            raise ValueError(
                f"line {self.line_at(mirrors.argmax())} lists an earlier link the other way, but "
                f"line {self.line_at(single.argmax())} has no such counterpart: pass "
                "directed=True, or directed=False to count a link listed both ways once"
            )
        return mirrors
