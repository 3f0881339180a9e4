"""Matrix Market, with a row for each node and a column for each edge. Both count from 1."""

import io

lazy import scipy.io
lazy import scipy.sparse as sp

from hyperjax.io._contents import Contents
from hyperjax.io._source import File
from hyperjax.io._text import Cells
from hyperjax.networks import Names


def read_matrix_market(file: File) -> Contents:
    data = f"{file.text.strip()}\n".encode()
    try:
        height, width, count, *_, symmetry = scipy.io.mminfo(io.BytesIO(data))
        if symmetry != "general" and file.options.format is None:
            raise ValueError(
                f"it is {symmetry}, like an adjacency matrix: use hj.io.from_scipy([scipy.io."
                "mmread(path)]); or, if its rows are nodes and its columns edges, pass format='mtx'"
            )
        nodes, edges = file.numbered(height, "rows"), file.numbered(width, "columns")
        if count > len(data) or min(height, width) < 1:  # SciPy would first make room for them
            raise ValueError(f"it lacks the {count:,} entries that it declares, or has no rows")
        matrix = sp.coo_array(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    except OverflowError as error:
        raise ValueError(error) from None
    matrix.eliminate_zeros()
    names = Cells(nodes, nodes - 1, int).names("node", file.options.nodetype)[0]
    return Contents(names, matrix.row, Names(edges), matrix.col, incidence_weights=matrix.data)
