"""Files in which line i describes id i, so that one line too many or too few shifts all below."""

import re

from hyperjax.io._source import File
from hyperjax.io._text import Cells, Lines, is_number, role, tokenize

WITH_ID = re.compile(r'"?([0-9]+)(?:\.0+)?"?(?: *([,;|\t])| |$) *(.*)')


def read_side_by_side(files: list[File], least: int, greatest: int) -> tuple[int, list[Cells]]:
    """Return the id of the first line, and one cell a line of each file, given the ids in use."""
    read, firsts, gaps, tops = zip(*map(_read_entries, files), strict=True)
    if len(stated := set(firsts) - {None}) > 1:
        raise ValueError(f"of {files[0].name} and {files[1].name}, only one counts its ids from 0")
    first = stated.pop() if stated else int(least > 0)
    needed, counts = greatest + 1 - first, [len(each.codes) for each in read]
    # An empty line may be a missing entry, unless the others match the ids or a file without any.
    trusted = [needed, *(count for count, gap in zip(counts, gaps, strict=True) if not gap)]
    for file, count, gap, top in zip(files, counts, gaps, tops, strict=True):
        with file.blamed():
            if count not in trusted:
                raise ValueError(f'line {gap} is empty: remove it, or write "" for a missing entry')
            if set(counts) == {needed + 1} and all(tops) and file.options.header is not False:
                raise ValueError(
                    f"{top} could be a header, since there is one line more than the ids need. "
                    "Remove it or comment it out; or, if it is an entry, pass header=False"
                )
    return first, list(read)


def read_of_edges(file: File, count: int, what: str) -> Cells:
    """Return one cell a line, for each of `count` edges."""
    with file.blamed():
        if len((cells := read_side_by_side([file], 1, count)[1][0]).codes) != count:
            raise ValueError(f"it has {len(cells.codes):,} {what}, for {count:,} edges")
        return cells


def whole_lines(lines: Lines) -> Cells:
    """Return each line as one cell, less the quotes and empty columns that a spreadsheet adds."""
    if lines.text.replace("\n", "").isdecimal():
        return tokenize(lines, " ").column(0)
    every = enumerate(map(str.strip, lines.text.split("\n")), lines.start)
    kept = {number: text for number, text in every if text.strip(",;")}
    padding = "".join({text[-1] for text in kept.values()})
    texts = (text.rstrip(padding if padding in ",;" else "") for text in kept.values())
    return Cells.of_texts(map(unquote, texts), list(kept).__getitem__)


def unquote(text: str) -> str:
    quoted = text[:1] == '"' and re.fullmatch(r'"((?:[^"]|"")*+)"', text)
    return quoted[1].replace('""', '"') if quoted else text


def _read_entries(file: File) -> tuple[Cells, int | None, int | None, Lines | None]:
    """Return the entries, their first id if stated, the first empty line, and a possible header."""
    with file.blamed():
        has_header = role((top := file.lines.head(1)[0]).text, "entries")
        lines = file.lines.below(top) if has_header else file.lines
        # A spreadsheet pads a title, which is narrower than the rows below it, with delimiters.
        padded = [line.text.rstrip()[-1] in ",;" for line in lines.head(20)]
        if padded and padded[0] and not padded[-1]:
            raise ValueError(f"{lines.head(1)[0]} looks like a title: comment it out, or quote it")
        titles = re.split(r"[,;|\t]|(?<=[iI][dD]) ", top.text.strip(",; "))
        has_ids = bool(has_header and titles[1:] and role(titles[0], "id"))
        first, cells = None, whole_lines(lines)
        # Lines that all begin by counting, from 0 or 1, have an id before their entry.
        if has_ids or (not cells.are_integers and 2 < len(cells.codes) == len(cells.distinct)):
            matches = list(map(WITH_ID.fullmatch, cells.tolist()))
            start = int(not "".join(cells.texts[:1]).lstrip('"').startswith("0"))
            numbered = enumerate(matches, start)
            are_off = [not (m and m[1] == str(k) and m[0] != m[1]) for k, m in numbered]
            if not any(are_off):
                entries = (unquote(m[3]) for m in matches if m)
                first, cells = start, Cells.of_texts(entries, cells.line_at)
            elif has_ids:
                wanted = start + are_off.index(True)
                cells.refuse(are_off, f", but should have the id {wanted}: sort the lines by id")
    gap = re.search(r"\n[^\S\n]*+[,;]*+\n", "\n" + file.text.rstrip(",; \t\n"))
    is_entry = has_header or first is not None or is_number(re.split("[,; ]", titles[0])[0])
    is_entry = is_entry or (cells.codes == 0).sum() > 1
    empty_line = gap and file.text.count("\n", 0, gap.start()) + 1
    return cells, first, empty_line, None if is_entry else top
