"""Hypergraphs in JSON: the Hypergraph Interchange Format, and XGI's own."""

from hyperjax.networks import Hypergraph

MAX_DEPTH = 100


def hypergraph_from_json(
    text: str,
    *,
    source: str = "the JSON",
    max_depth: int = MAX_DEPTH,
    directed: bool | None = None,
    incidence_weights: bool | None = None,
) -> Hypergraph:
    """Read HIF, or XGI's JSON. Every fault of the text is a ValueError that begins with `source`.

    Args:
        source: What messages call the text, such as its file's name.
        max_depth: How deeply arrays and objects may nest.
        directed: False reads a directed hypergraph as undirected, which is otherwise refused.
        incidence_weights: False reads weighted incidences as plain ones, which is otherwise
            refused. The weights stay in `incidence_attributes`.
    """
    raise NotImplementedError
