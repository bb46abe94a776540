"""Finding what can be said once about a column: it is constant, or follows from others."""

from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile
from typing import Any

from livectx.shrink.compact import notation, values
from livectx.shrink.compact.notation import Field
from livectx.shrink.jsontext import dumps

BLANK: Any = object()

_SAMPLE_ROWS = 8
_MOST_SOURCES = 120
_LONGEST_PATTERN = 600
_LEAST_PATTERN = 6
_LEAST_DEFAULT = 16

Pattern = tuple[str | Field, ...]
Texts = list[str | None]


@dataclass
class Rule:
    """A line of a table's heading, and the cells that its column still needs, if any."""

    line: str
    cells: list[Any] | None = None


def find_rules(columns: dict[Field, list[Any]]) -> dict[Field, Rule]:
    """A rule for each column that is shorter with one. No rule depends on a later one."""
    rules: dict[Field, Rule] = {}
    copies: dict[Field, Rule] = {}
    originals: dict[str, Field] = {}
    texts: dict[Field, Texts] = {}
    complete = {
        field for field, cells in columns.items() if not any(cell is BLANK for cell in cells)
    }
    for field, cells in columns.items():
        if field in complete and len(columns) - len(rules) > 1:
            whole = dumps(cells)
            if _is_constant(cells, whole):
                rules[field] = Rule(f"{notation.label(field)}={_constant(cells[0])}")
                continue
            if _is_distinctive(cells, whole):
                if whole in originals:
                    original = notation.label(originals[whole])
                    copies[field] = Rule(f"{notation.label(field)}={original}")
                    continue
                if notation.can_be_source(field):
                    originals[whole] = field
        texts[field] = list(map(_as_text, cells))

    sources: dict[Field, Texts] = {}
    for field in sorted(texts, key=lambda field: _mean_length(texts[field])):
        cells = columns[field]
        rule = None
        if field in complete:
            rule = _patterned(field, cells, sources) or _usual(field, cells)
        rule = rule or _affixed(field, cells)
        if rule:
            rules[field] = rule
        if len(sources) < _MOST_SOURCES and any(texts[field]) and notation.can_be_source(field):
            sources[field] = texts[field]
    return rules | copies


def _is_constant(cells: list[Any], whole: str) -> bool:
    """`whole` is the cells as JSON, in which `1`, `1.0` and `true` differ."""
    length_if_constant = (len(dumps(cells[0])) + 1) * len(cells) + 1
    return len(whole) == length_if_constant and whole == dumps([cells[0]] * len(cells))


def _is_distinctive(cells: list[Any], whole: str) -> bool:
    """Columns of flags or small numbers are often equal by chance, and a rule would mislead."""
    has_short_cells = len(whole) < 8 * len(cells)
    least_distinct = 3 if has_short_cells else 2
    return len(whole) > 24 and len(set(map(dumps, cells[:200]))) >= least_distinct


def _constant(value: Any) -> str:
    return dumps(value) if isinstance(value, str) else values.inline(value)


def _as_text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell
    return str(cell) if type(cell) is int else None


def _mean_length(texts: Texts) -> float:
    lengths = [len(text) for text in texts if text]
    return sum(lengths) / max(len(lengths), 1)


def _patterned(field: Field, cells: list[Any], sources: dict[Field, Texts]) -> Rule | None:
    """A rule such as `url="https://example.com/"+id`, if it holds for at least half of the rows."""
    spread = range(0, len(cells), max(1, len(cells) // _SAMPLE_ROWS))
    sample = [
        row
        for row in spread
        if isinstance(cells[row], str) and 0 < len(cells[row]) <= _LONGEST_PATTERN
    ]
    if len(sample) < 2 or max(len(cells[row]) for row in sample) < _LEAST_PATTERN:
        return None
    inside = [source for source, texts in sources.items() if _is_inside(texts, cells, sample)]
    candidates: dict[Pattern, None] = {}
    for row in sample[:4] if inside else []:
        in_row = {source: sources[source][row] for source in inside}
        found = {source: text for source, text in in_row.items() if text}
        longest = sorted(found, key=lambda source: -len(found[source]))[:6]
        for chosen in [*([source] for source in longest), longest[:2], longest]:
            candidates[_split(cells[row], {source: found[source] for source in chosen})] = None

    def holds(pattern: Pattern, row: int) -> bool:
        parts = [part if isinstance(part, str) else sources[part][row] for part in pattern]
        return None not in parts and "".join(filter(None, parts)) == cells[row]

    patterns = [
        pattern for pattern in candidates if not all(isinstance(part, str) for part in pattern)
    ]
    if not patterns:
        return None
    best = max(
        patterns,
        key=lambda pattern: (sum(holds(pattern, row) for row in spread), -len(_written(pattern))),
    )
    rest = [BLANK if holds(best, row) else cell for row, cell in enumerate(cells)]
    saved = [len(cell) for cell, left in zip(cells, rest, strict=True) if left is BLANK]
    if sum(saved) < len(_written(best)) + 8 or len(saved) < max(2, len(cells) / 2):
        return None
    if len(saved) == len(cells):
        return Rule(f"{notation.label(field)}={_written(best)}")
    if sum(saved) < _LEAST_DEFAULT * len(saved):
        return None
    return Rule(f"{notation.label(field)}{notation.IF_BLANK}={_written(best)}", rest)


def _is_inside(texts: Texts, cells: list[Any], rows: list[int]) -> bool:
    """Whether in most of these rows the text is part of the cell."""
    holding = [row for row in rows if texts[row] and texts[row] in cells[row]]
    return len(holding) * 2 > len(rows)


def _split(text: str, sources: dict[Field, str]) -> Pattern:
    """The text, with each source's value in it replaced by the source."""
    parts: list[str | Field] = [text]
    for source, value in sources.items():
        split: list[str | Field] = []
        for part in parts:
            if not isinstance(part, str):
                split.append(part)
                continue
            first, *others = part.split(value, 2)
            split += [first, *(piece for other in others for piece in (source, other))]
        parts = [part for part in split if part]
    return ("", *parts) if len(parts) == 1 else tuple(parts)


def _written(pattern: Pattern) -> str:
    return "+".join(
        dumps(part) if isinstance(part, str) else notation.label(part) for part in pattern
    )


def _usual(field: Field, cells: list[Any]) -> Rule | None:
    """A rule that gives the long value which most rows have."""
    texts = list(map(dumps, cells))
    text, count = Counter(texts).most_common(1)[0]
    if len(text) < _LEAST_DEFAULT or count < max(4, len(cells) * 0.7) or len(text) > 80:
        return None
    rest = [BLANK if own == text else cell for own, cell in zip(texts, cells, strict=True)]
    return Rule(
        f"{notation.label(field)}{notation.IF_BLANK}={_constant(cells[texts.index(text)])}", rest
    )


def _affixed(field: Field, cells: list[Any]) -> Rule | None:
    """A rule that gives the start and the end which all of the column's strings share."""
    strings = [cell for cell in cells if isinstance(cell, str)]
    if len(strings) < 3 or len(set(strings)) < 2:
        return None
    if all(map(notation.MOMENT.fullmatch, strings)):
        # Dates and minutes stay whole: a row must be easy to find by its time.
        ends = {text[16:] for text in strings}
        start, end = "", ends.pop() if len(ends) == 1 else ""
    else:
        start = values.shared_start(strings)
        end = values.common_start([text[len(start) :][::-1] for text in strings])[::-1]
        end = "".join(dropwhile(str.isalnum, end))
        end = end if len(end) >= (1 if start else 10) else ""
    saved = len(start + end) * (len(strings) - 1)
    if len(start + end) < 3 or saved < 30 + len(notation.label(field)):
        return None
    terms = [notation.CELL]
    if start:
        terms.insert(0, dumps(start))
    if end:
        terms.append(dumps(end))
    rest = [
        cell[len(start) : len(cell) - len(end)] if isinstance(cell, str) else cell for cell in cells
    ]
    return Rule(f"{notation.label(field)}={'+'.join(terms)}", rest)
