"""The values, dates and numbers that a question states, as conditions on a table's columns."""

import operator
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, repeat

from livectx.shrink.fit import language
from livectx.shrink.fit.columns import Column
from livectx.shrink.fit.dates import DateMention
from livectx.shrink.fit.question import NumberMention, Query
from livectx.shrink.fit.tables import Layout, Table

_OPERATORS = {
    "=": operator.eq,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_MOST_VALUES = 100


@dataclass(frozen=True)
class Condition:
    """What a place in the question says of a column, and the rows of which that is true."""

    start: int
    end: int
    column: Column
    operator: str
    value: str
    rows: set[int]

    def __str__(self) -> str:
        if self.operator == "in":
            return f"{self.column.name} in {self.value}"
        return f"{self.column.name} {self.operator} {self.value[:80]}"


def conditions_of(table: Table, query: Query) -> tuple[list[Condition], list[Condition]]:
    """The likeliest condition for each place in the question, and their runners-up."""
    if table.layout is Layout.PASSAGES:
        return [], []
    best, runners_up = _best_for_each_place(_stated(table, query), query)
    return [_negated(condition, query) for condition in best], runners_up


def _stated(table: Table, query: Query) -> list[Condition]:
    conditions: list[Condition] = []
    for column in table.columns:
        if str in column.types:
            conditions += _stated_values(column, query)
    for date in query.dates:
        conditions += _stated_date(table, query, date)
    for number in query.numbers:
        in_date = any(
            date.start <= number.start < date.end and date.end - date.start > len("2026")
            for date in query.dates
        )
        if not in_date:
            conditions += _stated_number(table, query, number)
    return conditions


def _stated_values(column: Column, query: Query) -> Iterator[Condition]:
    is_said = list(map(query.text.__contains__, column.folded))
    if not any(is_said):
        return
    spellings: dict[str, list[str]] = defaultdict(list)
    for folded, text in compress(zip(column.folded, column.distinct, strict=True), is_said):
        spellings[folded].append(text)
    for folded in sorted(spellings, key=len, reverse=True)[:_MOST_VALUES]:
        if not any(map(str.isalnum, folded)) or (_is_number(folded) and column.numbers):
            continue
        for start, end in query.places_of(folded):
            if _is_meant(column, query, start, end):
                texts = spellings[folded]
                rows = column.rows_with(set(texts))
                yield Condition(start, end, column, "=", " or ".join(texts), rows)
                break


def _is_number(text: str) -> bool:
    return text.strip("-").replace(".", "").replace(",", "").isdigit()


def _is_meant(column: Column, query: Query, start: int, end: int) -> bool:
    """A value such as `us` or `A` is also an ordinary word, so it needs a sign that it is meant."""
    said = query.text[start:end]
    if query.operator_at(start, end) != "=" and column.order:
        return False
    if said not in language.STOP_WORDS and not (len(said) == 1 and said.isascii()):
        return True
    if query.text[start - 1 : start] in ("'", "’") and said in ("s", "t", "d", "m"):
        return False
    return query.is_written_as_name(start, end) or query.stands_beside(column.words, start, end)


def _stated_date(table: Table, query: Query, date: DateMention) -> Iterator[Condition]:
    comparison = query.operator_at(date.start, date.end)
    for column in table.columns:
        if not column.is_date or (date.is_relative and column not in table.labels):
            continue  # "Open today" is not about when something was created.
        for tried in (date, date.without_time()):
            part = operator.itemgetter(slice(tried.offset, tried.offset + len(tried.iso)))
            holds = map(_OPERATORS[comparison], map(part, column.dates or []), repeat(tried.iso))
            rows = set(compress(column.rows, holds))
            if rows or comparison != "=":
                value = "*" + tried.iso if tried.offset else tried.iso
                value += " (UTC)" if column.is_epoch else ""
                word = "in" if comparison == "=" else comparison
                yield Condition(date.start, date.end, column, word, value, rows)
                break


def _stated_number(table: Table, query: Query, number: NumberMention) -> Iterator[Condition]:
    comparison = query.operator_at(number.start, number.end)
    is_whole = number.value == number.value.to_integral_value()
    value = int(number.value) if is_whole else number.value
    for column in _columns_for(table, query, number, comparison):
        holds = map(_OPERATORS[comparison], column.numbers or [], repeat(value))
        rows = set(compress(column.rows, holds))
        if rows or comparison != "=":
            yield Condition(number.start, number.end, column, comparison, str(value), rows)


def _columns_for(
    table: Table, query: Query, number: NumberMention, comparison: str
) -> list[Column]:
    """The columns that a number may be a value of. The 5 of "top 5" is a value of none."""
    if comparison != "=":
        named = [column for column in table.columns if query.naming(column.words)]
        return [column for column in named if column.is_measure]
    is_long = number.end - number.start >= 3
    is_year = any(date.start == number.start for date in query.dates)
    columns = []
    for column in table.columns:
        if query.stands_beside(column.words, number.start, number.end):
            columns.append(column)
        elif is_year and query.text[: number.start].endswith(("in ", "during ")):
            continue
        elif column.is_identifier or column in table.labels:
            if is_long or not query.wants_figure:
                columns.append(column)
        elif is_long and not is_year:
            columns.append(column)
    return columns


def _best_for_each_place(
    stated: list[Condition], query: Query
) -> tuple[list[Condition], list[Condition]]:
    """Where places overlap, the longest wins: "Mostly Sunny" over "Sunny"."""

    def preference(condition: Condition) -> tuple[float, ...]:
        column = condition.column
        return (
            condition.end - condition.start,
            query.stands_beside(column.words, condition.start, condition.end),
            column.is_identifier,
            query.naming(column.words) if condition.operator != "=" else 0,
            -len(column.route),
        )

    best: list[Condition] = []
    runners_up: list[Condition] = []
    for condition in sorted(stated, key=preference, reverse=True):
        rival = next((c for c in best if c.start < condition.end and condition.start < c.end), None)
        if rival is None:
            best.append(condition)
        elif (rival.start, rival.end) == (condition.start, condition.end):
            is_other_id = condition.column.is_identifier or not condition.column.numbers
            if is_other_id:
                runners_up.append(condition)
    return best, runners_up


def _negated(condition: Condition, query: Query) -> Condition:
    if condition.operator != "=" or not query.is_negated(condition.start, condition.end):
        return condition
    return replace(condition, operator="!=", rows=set(condition.column.rows) - condition.rows)
