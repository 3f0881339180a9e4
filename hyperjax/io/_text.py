"""What the readers of text share: their options, lines, and the splitting of those."""

import csv
import itertools
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

MAX_TITLE_LINES = 20

_QUOTED = re.compile(r'"[^"\n]*"')
_TAB_BETWEEN_NAMES = re.compile(r"[^\s,;|] *\t[^\S\n]*[^\s,;|]")
_CONTENT = re.compile(r"[^\s,;|]")  # spreadsheets save their empty rows as bare delimiters


@dataclass(frozen=True)
class Style:
    """The arguments with which a user settles how a file is written."""

    delimiter: str | None
    header: bool | None
    columns: Mapping[str, str | int | None] | None
    decimal: str
    nodetype: Callable[[str], Hashable] | None
    comments: str | None

    def __post_init__(self) -> None:
        check_flags(header=self.header)
        if self.decimal not in (".", ","):
            raise ValueError(f"decimal must be '.' or ',', but is {self.decimal!r}")
        if self.delimiter and not re.fullmatch(r'[^"\r\n\0]', self.delimiter):
            raise ValueError(
                f"delimiter must be one character, and no quote or line end, but is "
                f"{self.delimiter!r}"
            )


def check_flags(**flags: object) -> None:
    for name, flag in flags.items():
        if not isinstance(flag, bool | np.bool_ | None):
            raise TypeError(f"{name} must be True, False or None, but is {flag!r}")


@dataclass(frozen=True)
class Lines:
    """Text whose comments are blanked. It is split into lines only where that is needed."""

    text: str
    start: int = 1  # the number of its first line in the file
    preface: str = ""  # the comment above the first line, which may name the columns
    padding: str = ""  # what to strip from the ends of lines, besides spaces
    has_comments: bool = False  # below the first line

    @classmethod
    def of(cls, text: str, comments: str | None, content: str = "edges") -> Lines:
        text = text.replace("\ufeff", "")  # joined files have a byte-order mark each
        if note := re.match(r'[^\S\n]*"?sep=.?"?[^\S\n]*$', text, re.MULTILINE):  # from Excel
            text = text[note.end() :]
        kept, mark = text, (comments or "").strip()
        if mark and mark in text:
            ending = r"(?![^\s,;])" if comments != mark else ""
            kept = re.sub(rf"\n[^\S\n]*(?:{re.escape(mark)})++{ending}.*", "\n", f"\n{text}")[1:]
        if not (first := cls(kept).head(1)):
            hint = f"; if names begin with {comments!r}, pass comments=None" if kept != text else ""
            raise ValueError(f"there are no {content}{hint}")
        above = text.split("\n", first[0].start - 1)[:-1]
        preface = next(filter(_CONTENT.search, reversed(above)), "")
        has_comments = len(kept.lstrip()) < len(text[sum(map(len, above)) + len(above) :].lstrip())
        return cls(kept, 1, preface.strip().lstrip(mark).strip(), has_comments=has_comments)

    @cached_property
    def texts(self) -> list[str]:
        """The lines that are not blank."""
        return list(filter(None, self._stripped()))

    @cached_property
    def numbers(self) -> list[int]:
        return list(itertools.compress(itertools.count(self.start), self._stripped()))

    def head(self, count: int) -> list[Lines]:
        """The first lines that have content, each by itself."""
        found: list[Lines] = []
        position, number = 0, self.start
        while len(found) < count and (match := _CONTENT.search(self.text, position)):
            begin = self.text.rfind("\n", 0, match.start()) + 1
            number += self.text.count("\n", position, begin)
            position = self.text.find("\n", begin) % (len(self.text) + 1)
            found.append(Lines(self.text[begin:position], number, padding=self.padding))
        return found

    def since(self, number: int) -> Lines:
        """From the line of this number on."""
        return replace(self, text=self.text.split("\n", number - self.start)[-1], start=number)

    def without(self, line: Lines) -> Lines:
        """With every copy of a line blanked: joined files repeat their header."""
        pattern = rf"\n[^\S\n]*{re.escape(line.text.strip())}[^\S\n]*(?![^\n])"
        return replace(self, text=re.sub(pattern, "\n", f"\n{self.text}")[1:])

    def shown(self, row: int = 0) -> str:
        return f"line {self.numbers[row]}, {self.texts[row][:80]!r},"

    def _stripped(self) -> Iterator[str]:
        lines = map(str.strip, self.text.split("\n"))
        return (line.rstrip(self.padding) for line in lines) if self.padding else lines


def find_delimiter(lines: Lines) -> str:
    text = _QUOTED.sub("q", lines.text) if '"' in lines.text else lines.text

    def number(position: int) -> int:
        return lines.start + text.count("\n", 0, position)

    if opening := re.match(r"\s*([{[(<`])", text):
        raise ValueError(
            f"line {number(opening.end())} begins with {opening[1]!r}, which looks like another "
            "format than lines of names; if it begins a name, pass delimiter="
        )
    found = [mark for mark in ",;|" if mark in text]
    if not found and re.fullmatch(r"[0-9\s]*", text):
        return " "
    if "\t" in text and _TAB_BETWEEN_NAMES.search(text):
        found.append("\t")
    if len(found) == 1 and " " in text:
        rows = Lines(text).texts
        if 2 * sum(" " in row and found[0] not in row for row in rows) > len(rows):
            found.append(" ")
    if len(found) > 1:
        places = (f"{mark!r} on line {number(text.index(mark))}" for mark in found)
        raise ValueError(f"names could be separated by {' or by '.join(places)}: pass delimiter=")
    return found[0] if found else " "


def split(lines: Lines, delimiter: str) -> Iterator[list[str]]:
    """The cells of each of `lines.texts`."""
    texts = iter(lines.texts)
    if "\t" in lines.text:
        texts = (untabbed(line, delimiter) for line in texts)
    # The empty last line shows up a quote that is still open at the end of the file.
    reader = csv.reader(itertools.chain(texts, [""]), delimiter=delimiter, skipinitialspace=True)
    done = 0
    try:
        for row in itertools.islice(reader, len(lines.texts)):
            if reader.line_num > done + 1:
                raise csv.Error("a quote is not closed")
            done += 1
            yield row
    except csv.Error as error:
        raise ValueError(f"line {lines.numbers[done]}: {error}") from None


def untabbed(text: str, delimiter: str) -> str:
    """Parsers skip spaces between cells, but not tabs."""
    if delimiter == " ":
        return text.replace("\t", " ")
    return text if delimiter == "\t" else text.replace(f'{delimiter}\t"', f'{delimiter}"')


def tidy(cell: str) -> str:
    """A no-break space, or an accent stored apart from its letter, must not make a second name."""
    return unicodedata.normalize("NFC", cell.replace("\xa0", " ").strip())


def unquote(text: str) -> str:
    quoted = text[:1] == '"' and re.fullmatch(r'"((?:[^"]|"")*+)"', text)
    return tidy(quoted[1].replace('""', '"') if quoted else text)


def whole_lines(lines: Lines) -> list[str]:
    """Each line as one cell, less the quotes and the empty columns that a spreadsheet adds."""
    texts = lines.texts
    if texts and texts[0][-1] in ",;" and all(text[-1] == texts[0][-1] for text in texts):
        texts = [text.rstrip(text[-1]) for text in texts]
    return list(map(unquote, texts))


def is_number(text: str) -> bool:
    try:
        float(text.replace(",", "."))
    except ValueError:
        return False
    return True
