"""How far two clusterings agree."""

from collections.abc import Mapping
from typing import Any

lazy from sklearn.metrics import adjusted_rand_score

from hyperjax.clustering._propagation._marginals import Marginals
from hyperjax.clustering._result import Clustering
from hyperjax.networks import encode


def adjusted_rand_index(first: Any, second: Any) -> float:
    """1 if the groups are the same, and about 0 by chance (Hubert and Arabie, 1985).

    It is (a − E a) / (½ (a₁ + a₂) − E a), where a₁, a₂ and a count the pairs of nodes that share a
    group in the first, in the second and in both.

    Each argument is a `Clustering`, a mapping or a Series by node name, or an array of labels. Two
    that have names are compared on the nodes that both have. An array follows a `Clustering`'s
    order of nodes, or the other array's.

    >>> import hyperjax as hj
    >>> hj.clustering.adjusted_rand_index({"a": 0, "b": 0, "c": 1}, {"c": "x", "a": "y", "b": "y"})
    1.0
    """
    columns: list[Any]
    given = first, second
    one, other = map(_by_name, given)
    if one is not None and other is not None:
        if not (names := [name for name in one if name in other]):
            raise ValueError("the two clusterings have no node's name in common: check their types")
        columns = [[each[name] for name in names] for each in (one, other)]
    elif any(isinstance(each, Mapping) for each in given):
        raise TypeError(
            "a mapping cannot be matched to an array, which has no names: pass "
            "dict(zip(h.node_names, array)) in the array's place"
        )
    else:
        columns = [
            each.labels if isinstance(each, Clustering | Marginals) else each for each in given
        ]
    codes = [encode(column, "group")[1] for column in columns]
    if len(codes[0]) != len(codes[1]):
        raise ValueError(
            f"each node needs a label in both, but there are {len(codes[0]):,} in the first and "
            f"{len(codes[1]):,} in the second"
        )
    return float(adjusted_rand_score(*codes))


def _by_name(labels: Any) -> Mapping[Any, Any] | None:
    """Return the labels as a mapping from nodes' names, or None if they carry no names."""
    if isinstance(labels, Clustering | Marginals):
        return dict(zip(labels.node_names, labels.labels.tolist(), strict=True))
    if hasattr(labels, "iloc") and labels.ndim == 1:
        if not labels.index.is_unique:
            raise ValueError("the index of the labels repeats a node: give each node one label")
        return labels.to_dict()
    return labels if isinstance(labels, Mapping) else None
