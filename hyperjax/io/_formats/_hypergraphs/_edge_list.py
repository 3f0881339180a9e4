"""One edge a line. Any text fits that, so a file that looks like something else is refused."""

import re

import numpy as np

from hyperjax.io._contents import Contents
from hyperjax.io._formats._hypergraphs._matrix import matrix_advice
from hyperjax.io._source import File
from hyperjax.io._text import Cells, Dialect, Rows, check_top, find_delimiter, is_number

BOTH_WAYS = "pass columns={'node': 0, 'edge': 1} if the node comes first, as XGI writes it, or "
BOTH_WAYS += "columns={'edge': 0, 'node': 1} if the edge does"
SEVERAL = "If it is several nodes, give each a line with its edge; if one, pass format='table'"
_LIST = re.compile(r"[,;|]|^[0-9]+ +[0-9 ]+$").search


def read_edge_list(file: File, is_certain: bool = False) -> Contents:
    cells, owners = read_edges(file, is_certain or file.options.format == "edges")
    return Contents.numbered(*cells.names("node", file.options.nodetype), owners)


def read_edges(file: File, is_certain: bool) -> tuple[Cells, np.ndarray]:
    """Return the cells that name the members, and the edge of each."""
    options, nodetype, top = file.options, file.options.nodetype, file.lines.head(1)[0]
    body = file.lines.below(top) if options.header else file.lines
    rows = Dialect(options.delimiter or find_delimiter(body), top, []).rows(body)
    cells, owners = rows.members()
    cells.refuse_comment_marks(options.comments)
    problem = not is_certain and _other_format(file, rows)
    matrix = "" if is_certain else matrix_advice(rows, options.header)
    if not problem and (options.header or (options.header is None and not cells.are_integers)):
        check_top(file.lines, rows, options, matrix and f"It {matrix}. ")
    if not is_certain and (problem := problem or matrix or _other_table(rows, cells, nodetype)):
        raise ValueError(f"line {rows.line_at(0)} {problem}; or, for members, pass format='edges'")
    return cells, owners


def _other_format(file: File, rows: Rows) -> str | None:
    """Return what the first line looks like, and what to do, if it is no edge and no header."""
    first, *below = sample = rows.lists(5)
    if file.name.lower().endswith("_multiplex.edges"):
        return "looks like a link, by the file's name: use read_multiplex"
    if mark := re.match(r"(%|//)+(\s|$)", first[0]):
        return f"looks like a comment: pass comments={mark[1]!r}"
    if re.fullmatch(r"(.*[-_])?simplices(\.\w+)?", file.name) and rows.sizes.max() == 1:
        return "has one node, and no nverts file beside it gives the sizes: pass their folder"
    counts = re.fullmatch(r"([0-9]{2,9}) ([0-9]{1,9})( 0| 1| 10| 11)?", " ".join(first))
    if counts and len(rows) - 1 - int(counts[1]) in (0, int(counts[2])):
        return "counts the lines below it, as in hMETIS: pass format='hmetis'"
    if rows.delimiter == "\t" and all(row[2:] and row[1] == first[1] for row in sample):
        remedy = "looks like a gene set, with a description in its second cell: pass format='gmt'"
        return remedy if len(below) > (first[1] not in ("", "na")) else None
    numbers = "".join(row[0] for row in below)
    if below[1:] and not first[0] and numbers in ("0123"[: len(below)], "1234"[: len(below)]):
        return "heads numbered rows: save without both (a matrix keeps its header), or use columns="
    # Where each line begins with another edge, a column of its own may list the nodes.
    edges, *columns = zip(*rows.lists(50), strict=False)
    for column in columns if len(set(edges)) > 0.9 * len(edges) and not _LIST(edges[-1]) else ():
        if len(lists := [t for t in column if _LIST(t) and not _kind(t)]) > max(1, len(edges) / 3):
            return f"begins a column that has {lists[0][:80]!r}. {SEVERAL} and columns="
    return None


def _other_table(rows: Rows, cells: Cells, nodetype: object) -> str | None:
    """Return what the cells look like, and what to do, if some of them are not members."""
    sample, least, most = rows.lists(50), rows.sizes.min(), rows.sizes.max()
    ends = [row[-1] for row in sample]
    others = [cell for row in sample for cell in row[:-1] if cell]
    if not (others and sample[1:]):
        lists = filter(_LIST, ends if sample[1:] else ())
        return next((f"has {text!r}, or several nodes: remove the quotes" for text in lists), None)
    if len(cells.codes) == 2 * len(rows) == most * len(rows) and _is_two_mode(cells, sample):
        return f"and the others look like a node and an edge: {BOTH_WAYS}"
    if least == most > 2 and "NA" in ends and all(row[-1] == "NA" for row in sample if "NA" in row):
        return "and the others seem to be filled out with NA: write them with na='' in R"
    if least > 1 and not nodetype and min(map(_kind, ends)) > min(2, max(map(_kind, others))):
        return f"ends in {ends[0]!r}, and all in a weight or attributes: remove that column"
    return None


def _is_two_mode(cells: Cells, sample: list[list[str]]) -> bool:
    """Return whether two columns hold two kinds of thing, and not the two ends of links."""
    first, second = cells.codes.reshape(-1, 2).T
    if cells.are_integers and cells.distinct[second[0]] == 0:  # XGI numbers its edges in order
        steps = np.diff(cells.distinct[second])
        if steps.min() == 0 and steps.max() == 1 and 2 * steps.sum() < len(steps):
            return True
    used = [np.bincount(each, minlength=len(cells.distinct)) > 0 for each in (first, second)]
    repeats = any(1 < each.sum() < len(first) for each in used)
    # Ids such as 7 and D10 differ in form, which shows even in a few lines.
    forms = [{re.sub(r"\d+", "0", row[k]) for row in sample} for k in (0, 1)]
    differ = forms[0].isdisjoint(forms[1]) and any(len(f) == 1 and "0" in min(f) for f in forms)
    return repeats and not (used[0] & used[1]).any() and (differ or len(first) > 15)


def _kind(text: str) -> int:
    """Return 0 for a word, 1 for a whole number, 2 for another number, and 3 for a dict."""
    return 3 if text.endswith("}") else 0 if not is_number(text) else 1 if text.isdecimal() else 2
