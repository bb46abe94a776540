"""Text and Markdown as passages, each of which is shown under its headings."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from livectx.shrink.fit.tables import Layout, Table

Span = tuple[int, int]

_LONGEST_PARAGRAPH = 1200
_SENTENCES = re.compile(r".{200,600}(?:[.!?>]\s|[。！？>])|.{200,600}\s|.{1,600}", re.DOTALL)
_HEADING = re.compile(r"(#{1,6}) +\S")
_TABLE_RULE = re.compile(r"\|? *:?-+:? *\|[-:| ]*\s*")
_GAP = "\n…\n"


@dataclass(frozen=True, slots=True)
class Passage:
    span: Span
    headings: tuple[Span, ...]


class Passages:
    """A text's paragraphs. A long paragraph is taken line by line, and a long line in pieces."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._passages = list(self._split())
        texts = [text[slice(*passage.span)] for passage in self._passages]
        self.table = Table((), Layout.PASSAGES, texts)
        rows = range(len(texts))
        headings = [passage.headings for passage in self._passages]
        titles = {spans: self._join(spans) for spans in set(headings)}
        self.table.add_cells((("text",), rows, texts))
        self.table.add_cells((("headings",), rows, [titles[spans] for spans in headings]))

    def _split(self) -> Iterator[Passage]:
        headings: dict[int, Span] = {}
        lines: list[Span] = []
        in_code = False
        end = 0
        for line in self.text.splitlines(keepends=True):
            start, end = end, end + len(line)
            if line.startswith(("```", "~~~")):
                in_code = not in_code
            heading = None if in_code or len(line) > 300 else _HEADING.match(line)
            if not heading and not line.isspace():
                lines.append((start, end))
                continue
            yield from self._paragraph(lines, tuple(headings.values()))
            lines = []
            if heading:
                depth = len(heading[1])
                headings = {level: span for level, span in headings.items() if level < depth}
                headings[depth] = (start, end)
        yield from self._paragraph(lines, tuple(headings.values()))

    def _paragraph(self, lines: list[Span], headings: tuple[Span, ...]) -> Iterator[Passage]:
        if not lines:
            return
        if lines[-1][1] - lines[0][0] <= _LONGEST_PARAGRAPH:
            yield Passage((lines[0][0], lines[-1][1]), headings)
            return
        if len(lines) > 2 and _TABLE_RULE.fullmatch(self.text, *lines[1]):
            headings = (*headings, (lines[0][0], lines[1][1]))
            lines = lines[2:]
        for start, end in lines:
            if end - start <= _LONGEST_PARAGRAPH:
                yield Passage((start, end), headings)
            else:
                for piece in _SENTENCES.finditer(self.text, start, end):
                    yield Passage(piece.span(), headings)

    def take(self, rows: Iterable[int], room: int) -> tuple[str, int]:
        """The text of as many of these passages as have room, and how many that is.

        If the first alone is too long, its start is taken.
        """
        spans: set[Span] = set()
        count = 0
        for row in rows:
            passage = self._passages[row]
            new = {passage.span, *passage.headings} - spans
            room -= sum(end - start + 1 for start, end in new)
            if room < 0 and count == 0:
                return self._join(new)[:room] + "…", 1
            if room < 0:
                break
            spans |= new
            count += 1
        return self._join(spans), count

    def _join(self, spans: Iterable[Span]) -> str:
        """The spans in the order of the text, with a mark wherever something is left out."""
        pieces: list[str] = []
        last = None
        for start, end in sorted(spans):
            if last is not None:
                between = self.text[last:start] if start - last < 20 else _GAP
                if between.strip():
                    pieces[-1] = pieces[-1].rstrip()
                    between = _GAP
                pieces.append(between)
            pieces.append(self.text[start:end])
            last = end
        return "".join(pieces).rstrip()
