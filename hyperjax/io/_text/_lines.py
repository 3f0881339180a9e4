"""A file's text without its comments, and the numbers of its lines."""

import re
from typing import NamedTuple

_CONTENT = re.compile(r"[^\s,;|]")  # spreadsheets save their empty rows as bare delimiters


class Lines(NamedTuple):
    """Text whose comments are blanked, so that every line keeps its number."""

    text: str
    start: int = 1  # the number of its first line in the file
    original: str = ""  # with the comments

    @classmethod
    def of(cls, text: str, *comments: str | None) -> Lines:
        """Blank the lines that begin with any of `comments`, and refuse a text with no others."""
        text = re.sub(r'\A[^\S\n]*"?sep=.?"?[^\S\n]*(?=\n)', "", text[:99]) + text[99:]  # Excel's
        kept = text = text.replace("\ufeff", "")  # joined files have a byte-order mark each
        for comment in comments:
            if comment and (mark := comment.strip()) and mark in text:
                opening = f"(?:{re.escape(mark)})++" + (r"(?![^\s,;])" if comment != mark else "")
                kept = re.sub(rf"\n[^\S\n]*{opening}.*", "\n", f"\n{kept}")[1:]
        if not _CONTENT.search(kept):
            hint = f"; if names begin with {comments[0]!r}, pass comments=None" * (kept != text)
            raise ValueError(f"there are no edges, nor any other lines{hint}")
        return cls(kept, 1, text)

    def head(self, count: int) -> list[Lines]:
        """Return the first lines that have content, each by itself."""
        found: list[Lines] = []
        position, number = 0, self.start
        while len(found) < count and (match := _CONTENT.search(self.text, position)):
            begin = self.text.rfind("\n", 0, match.start()) + 1
            number += self.text.count("\n", position, begin)
            position = self.text.find("\n", begin) % (len(self.text) + 1)
            found.append(Lines(self.text[begin:position], number))
        return found

    def below(self, header: Lines) -> Lines:
        """Return the lines below a header, with its copies blanked: joined files repeat it."""
        text = "".join(self.text.split("\n", above := header.start + 1 - self.start)[above:])
        if (copy := header.text.strip()) in text:
            text = re.sub(rf"\n[^\S\n]*{re.escape(copy)}[^\S\n]*(?![^\n])", "\n", f"\n{text}")[1:]
        return self._replace(text=text, start=header.start + 1)

    def __str__(self) -> str:
        return f"line {self.start}, {self.text.strip()[:80]!r},"
