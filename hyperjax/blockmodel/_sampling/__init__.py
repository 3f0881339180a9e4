"""Drawing hypergraphs from a blockmodel."""
