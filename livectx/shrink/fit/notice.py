"""What the model is told: which part it has, what holds for the whole, how to get more."""

import re
from collections import Counter, defaultdict

from livectx.shrink.fit.columns import Column, route_name, route_text
from livectx.shrink.fit.documents import Cut
from livectx.shrink.fit.figures import Figure, figures, plain_answers
from livectx.shrink.fit.outcome import Kept
from livectx.shrink.fit.selection import Kind, Pick, Selection
from livectx.shrink.fit.tables import Layout, Table
from livectx.shrink.tokens import count_tokens

_TABLES_NAMED = 8
_LOSSES_NAMED = 3
_WORDS_NAMED = 4
_MOST_EXPLAINED = 50
_MOST_SKIPPED = 3
_LEAST_FIGURE = 15
_WAY = (
    "For other records or figures, call query_result with result '{}' "
    "and JavaScript code over data, the whole result."
)


def which_part(selection: Selection, cut: Cut) -> str:
    """Such as "the first 40 of 7,300 items in 'rows'", for each list that was cut."""
    shown = defaultdict(list)
    for pick in cut.shown:
        shown[pick.table].append(pick)
    short = [table for table in selection.tables if len(shown[table]) < len(table.records)]
    parts = [_part_of(selection, table, shown[table]) for table in short[:_TABLES_NAMED]]
    if len(short) > _TABLES_NAMED:
        parts.append(f"part of {len(short) - _TABLES_NAMED:,} more lists")
    parts += cut.losses[:_LOSSES_NAMED]
    if len(cut.losses) > _LOSSES_NAMED:
        parts.append(f"{len(cut.losses) - _LOSSES_NAMED:,} more cut")
    return "; ".join(parts) or "part of the data"


def _part_of(selection: Selection, table: Table, picks: list[Pick]) -> str:
    rows = {pick.row for pick in picks} - table.totals
    part = f"{len(rows):,} of {_all_of(table)}"
    kinds = Counter(pick.kind for pick in picks if pick.row in rows)
    if rows and kinds[Kind.START] == len(rows) and table.parent is None:
        return f"the first {part}"
    found = selection.matches[table]
    shown = len(rows.intersection(found.rows))
    about = "the earlier question" if selection.follows_up else "the question"
    reasons = []
    if shown == len(found.rows) > 0:
        reasons.append(f"{shown:,} that {'matches' if shown == 1 else 'match'} {about}")
    elif shown and found.is_exact:
        reasons.append(f"{shown:,} of the {len(found.rows):,} that match {about}")
    elif shown:  # How many records hold some of the words would pass for an answer.
        reasons.append(f"{shown:,} of those that match {about}")
    extremes = dict.fromkeys(pick.reason for pick in picks if pick.kind is Kind.EXTREME)
    if len(extremes) > 2:
        reasons.append("those with the highest or lowest values")
    else:
        reasons += [reason.replace("among the", "the") for reason in extremes]
    if kinds[Kind.START]:
        reasons.append(f"{kinds[Kind.START]:,} from the start")
    return f"{part} ({', '.join(reasons)})" if reasons else part


def _all_of(table: Table) -> str:
    place = f" in '{route_name(table.route)}'" if table.route else ""
    return f"{table.count:,} {table.layout.value}{place}"


def not_found(selection: Selection, text: str, partial: bool) -> str:
    """A sentence on what the question states that is nowhere in the result."""
    query = selection.query
    terms = selection.unknown
    has_figure = query.wants_figure and any(map(selection.named, selection.tables))
    if selection.is_sure or selection.plain or query.wants_extreme or has_figure:
        terms = [term for term in terms if term.is_name]
    terms = [term for term in terms if not re.fullmatch(r"\d\d?", term.text)]
    if terms:
        lowered = text.lower().replace("_", " ")
        terms = [term for term in terms if term.iso or not term.is_in(lowered)]
    words = [f"'{query.typed[term.start : term.end][:60]}'" for term in terms[:_WORDS_NAMED]]
    sentences = []
    if words:
        where = "the records at hand" if partial else "the whole result"
        sentences.append(f"Nothing in {where} matches {' or '.join(words)}.")
    stated = [found for found in selection.matches.values() if found.rule or found.unmet]
    if stated and all(found.unmet for found in stated):
        subject = "No record at hand" if partial else "No record"
        sentences.append(f"{subject} has {stated[0].unmet_rule}.")
    return " ".join(sentences)


def exact_figures(selection: Selection, max_tokens: int, partial: bool) -> str:
    """As many figures as have room, under a heading that says what they cover."""
    if selection.plain:
        answers = list(plain_answers(selection))[:4]
        if answers and partial:
            answers.append("That covers only the records at hand; the API has more.")
        return " ".join(answers)
    sections: dict[str, list[str]] = defaultdict(list)
    left = max_tokens
    skipped = 0
    for figure in figures(selection):
        heading = _heading(selection, figure, partial)
        cost = count_tokens(figure.text if heading in sections else heading + figure.text) + 1
        if cost <= left:
            sections[heading].append(figure.text)
            left -= cost
        else:
            skipped += 1
        if skipped >= _MOST_SKIPPED or left < _LEAST_FIGURE:
            break
    return " ".join(f"{heading} {'; '.join(texts)}." for heading, texts in sections.items())


def _heading(selection: Selection, figure: Figure, partial: bool) -> str:
    table = figure.table
    scope = f"all {_all_of(table)}"
    if figure.of_matches:
        found = selection.matches[table]
        scope = f"the {len(found.meeting):,} with {found.rule}"
    if partial:
        scope = scope.replace("all ", "the ", 1) + " at hand only (the API has more)"
    if table.totals:
        scope += ", not counting rows of totals"
    return f"Exact figures over {scope}:"


def way_to_text(handle: str, kind: str) -> str:
    """How to call query_result on a result that is not JSON."""
    if not handle:
        return ""
    return f"{_WAY.format(handle)} data is one string of {kind}."


def way_to_records(handle: str, selection: Selection, room: int) -> str:
    """How to call query_result, with the shape of `data` in about `room` characters."""
    if not handle:
        return ""
    tables = sorted(selection.tables, key=lambda table: not selection.matches[table].rows)[:3]
    shapes = [_shape(selection, table, room // len(tables)) for table in tables]
    sentences = [_WAY.format(handle), *(shapes or ["data is shaped as shown."])]
    if selection.query.wants_count:  # Given a list that is cut, a model counts what it sees.
        sentences.append("To count, have the code return a number, not a list.")
    return " ".join(sentences)


def _shape(selection: Selection, table: Table, room: int) -> str:
    columns = [column for column in table.columns if not column.is_inherited]
    columns.sort(key=lambda column: (column.is_link, len(column.route)))
    first = selection.stated(table)
    first = [column for column in first + selection.named(table) if not column.is_inherited]
    fields = []
    for column in dict.fromkeys(first + columns):
        if table.layout is Layout.MAP and column is table.columns[0]:
            continue
        fields.append(_field(table, column))
        room -= len(fields[-1]) + 2
        if room < 0:
            fields[-1] = "…"
            break
    layout = {
        Layout.MAP: "an object whose values have",
        Layout.PARALLEL: "an object of parallel arrays:",
        Layout.ROWS: "an array of arrays with",
    }.get(table.layout, "an array whose items have")
    if table.has_header_row:
        layout = "a header row, then arrays with"
    return f"data{route_text(table.route)} is {layout} {', '.join(fields)}."


def _field(table: Table, column: Column) -> str:
    name = route_text(column.route).removeprefix(".") or "a value"
    if table.layout is Layout.ROWS and column.name != name:
        name += f" {column.name}"
    if str not in column.types:
        return f"{name} ({'boolean' if bool in column.types else 'number'})"
    if column.is_date:
        return f"{name} (date as a string)"
    return f"{name} ({'number as a string' if column.is_measure else 'string'})"


def reasons(selection: Selection, cut: Cut) -> tuple[Kept, ...]:
    """Why each part is there, for a person. Records that only fill the room are taken together."""
    kept = []
    asked = [pick for pick in cut.shown if pick.kind is not Kind.START]
    for pick in asked[:_MOST_EXPLAINED]:
        reason = pick.reason or pick.kind.value
        if pick.kind is Kind.MATCH and not pick.reason:
            reason = selection.matches[pick.table].reason(pick.row)
        kept.append(Kept(pick.table.label(pick.row), reason))
    if len(asked) > _MOST_EXPLAINED:
        kept.append(Kept(f"{len(asked) - _MOST_EXPLAINED:,} more", "match the question"))
    filling = Counter(pick.table for pick in cut.shown if pick.kind is Kind.START)
    for table, count in filling.items():
        kept.append(Kept(f"{count:,} of {_all_of(table)}", Kind.START.value))
    return tuple(kept)
