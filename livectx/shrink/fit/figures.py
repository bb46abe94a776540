"""Exact figures over all records, in words. A figure that cannot be exact is not given."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Context, Decimal, Inexact, localcontext
from itertools import chain, zip_longest

from livectx.shrink.fit import dates
from livectx.shrink.fit.columns import Column
from livectx.shrink.fit.match import FEW, word_rule
from livectx.shrink.fit.selection import Selection
from livectx.shrink.fit.tables import Layout, Table

_NOT_ADDITIVE = re.compile(
    r"\b(?:temp|lat|lon|lng|rank|year|percent|pct|rat[ei]|avg|mean|average|age\b|mag|humid|pressure"
    r"|dew|speed|direction|tz|coord|min\b|max\b|prob|level|version)|기온|온도|気温"
)
_UNIT_NAME = re.compile(r"(?:currency|units?|unit code|통화|단위|通貨|単位)(?: code)?\Z")
_MONEY_NAME = re.compile(r"currency|통화|通貨")
_COUNT_NAME = re.compile(r"quantity|qty|count\b|rating|\bage|수량|数量")
_EXACT = Context(prec=60, traps=[Inexact])
_MOST_COMMON = 5
_MOST_NAMED = 8
_MOST_COLUMNS = 60


@dataclass(frozen=True)
class Figure:
    """`text` holds for all records of the table, or with `of_matches` for those that match."""

    table: Table
    text: str
    of_matches: bool = False


def figures(selection: Selection) -> Iterator[Figure]:
    """The figures of every table, made on demand, those that the question asks for first."""
    tables = [table for table in selection.tables if table.layout is not Layout.PASSAGES]
    tables.sort(key=lambda table: not selection.matches[table].rows)
    for table in tables:
        yield from _asked(selection, table)
    others = zip_longest(*(_unasked(selection, table) for table in tables))
    yield from filter(None, chain.from_iterable(others))


def _asked(selection: Selection, table: Table) -> Iterator[Figure]:
    """A sum over the matches stands before the one over all records, but after a count."""
    counts = _counts(selection, table)
    of_matches = _of_matches(selection, table)
    if selection.query.wants_figure and not selection.query.wants_count:
        yield from chain(of_matches, counts)
    else:
        yield from chain(counts, of_matches)
    for column in selection.named(table)[:_MOST_NAMED]:
        text = _describe(table, column, table.count, is_named=True)
        if text:
            yield Figure(table, text)


def _counts(selection: Selection, table: Table) -> Iterator[Figure]:
    found = selection.matches[table]
    counts = {found.rule: len(found.meeting)} if found.rule else {}
    counts |= {str(condition): len(condition.rows) for condition in found.conditions}
    if selection.query.wants_count:
        for word, rows in found.words.items():
            counts[word_rule(word)] = len(rows)
            if found.conditions and word not in found.names:
                counts[f"{found.rule} and {word_rule(word)}"] = len(rows & found.meeting)
    for rule, count in counts.items():
        yield Figure(table, f"count with {rule}: {count:,}")


def _of_matches(selection: Selection, table: Table) -> Iterator[Figure]:
    rows = selection.scope(table)
    if len(rows) < 2:
        return
    named = selection.named(table)[:_MOST_NAMED]
    columns = named
    may_want_figure = selection.query.wants_figure or len(rows) > FEW
    if may_want_figure and not selection.named_measures(table):
        columns = list(dict.fromkeys(named + _by_interest(selection, table)[:_MOST_NAMED]))
    for column in columns:
        scoped = column.among(rows)
        is_stated = column in selection.stated(table) and len(scoped.counts) == 1
        if scoped.values and not is_stated:
            text = _describe(table, scoped, len(rows), is_named=column in named)
            if text:
                yield Figure(table, text, of_matches=True)


def _unasked(selection: Selection, table: Table) -> Iterator[Figure]:
    named = selection.named(table)[:_MOST_NAMED]
    for column in _by_interest(selection, table):
        text = "" if column in named else _describe(table, column, table.count, is_named=False)
        if text:
            yield Figure(table, text)


def _by_interest(selection: Selection, table: Table) -> list[Column]:
    """The columns that vary, with the kind that suits the question first."""
    columns = [column for column in table.columns if not column.is_link]
    columns.sort(key=lambda column: (column.is_repeated, len(column.route)))
    columns = [column for column in columns[:_MOST_COLUMNS] if not column.is_constant]
    if selection.query.wants_count:
        return sorted(columns, key=lambda column: not column.types & {str, bool})
    if selection.query.wants_figure:
        return sorted(columns, key=lambda column: not column.is_measure)
    return columns


def _describe(table: Table, column: Column, count: int, is_named: bool) -> str:
    """What there is to say of a column of `count` records; perhaps nothing."""
    parts = []
    is_flag = column.is_category and set(column.counts) <= {"0", "1"}
    is_named_id = is_named and column.is_identifier and bool(column.numbers)
    if column.is_date or is_named_id or (column.is_measure and not is_flag):
        parts = [extreme(table, column, "lowest"), extreme(table, column, "highest")]
        if column.is_measure:
            is_additive = not _NOT_ADDITIVE.search(" ".join(column.words))
            parts += [total(column) if is_additive else "", mean(column)]
        if not is_comparable(table, column):
            parts = []
    most_numbers = 12 if is_named else 5
    if column.is_category and (not parts or len(column.counts) <= most_numbers):
        parts.append(value_counts(column))
    elif is_named and not parts and not column.is_measure:
        parts.append(most_common(column))
    if not any(parts):
        return ""
    is_sparse = len(column.values) != count
    name = f"{column.name} ({len(column.values):,} values)" if is_sparse else column.name
    return f"{name}: {', '.join(filter(None, parts))}"


def is_comparable(table: Table, column: Column) -> bool:
    """Amounts in several currencies or units have no sum, and no highest."""
    if column.is_date:
        return True
    for unit in table.columns:
        is_sibling = unit.route[:-1] == column.route[:-1] and unit.types == {str}
        if is_sibling and _UNIT_NAME.search(" ".join(unit.words)):
            is_money = _MONEY_NAME.search(" ".join(unit.words))
            is_count = _COUNT_NAME.search(" ".join(column.words))
            if not (is_money and is_count) and len(unit.among(set(column.rows)).counts) > 1:
                return False
    return True


def extreme(table: Table, column: Column, end: str) -> str:
    """The "lowest" or the "highest" value, with the record that holds it."""
    keys = column.order
    if not keys:
        return ""
    best = max(keys) if end == "highest" else min(keys)
    index = keys.index(best)
    value = column.text_at(index)
    if column.is_epoch:
        value += f" = {dates.epoch_to_iso(column.values[index])}"
    if column.is_date:
        end = "latest" if end == "highest" else "earliest"
    holder = table.label(column.rows[index], value if column.is_date else "")
    ties = keys.count(best) - 1
    if ties:
        holder += f" and {ties:,} more"
    return f"{end} {value}" if holder == value else f"{end} {value} ({holder})"


def _sum(column: Column) -> Decimal | None:
    try:
        with localcontext(_EXACT):
            result = +Decimal(sum(column.numbers or []))
    except ArithmeticError:
        return None
    return result if abs(result.adjusted()) < 30 else None


def total(column: Column) -> str:
    result = _sum(column)
    return "" if result is None else f"sum {result:f}"


def mean(column: Column) -> str:
    result = _sum(column)
    if result is None:
        return ""
    digits = max(6, result.adjusted() - len(str(len(column.values))) + 4)
    context = Context(prec=digits)
    rounded = context.divide(result, len(column.values))
    return f"mean {rounded:f}" if not context.flags[Inexact] else f"mean about {rounded:f}"


def value_counts(column: Column) -> str:
    counts = ", ".join(f"{value}: {count:,}" for value, count in column.counts.most_common())
    return f"counts ({counts})"


def most_common(column: Column) -> str:
    common = column.counts.most_common(_MOST_COMMON)
    if max(len(value) for value, _ in common) > 80:
        return ""
    distinct = f"{len(column.counts):,} distinct"
    if common[0][1] == 1:
        return distinct
    counts = ", ".join(f"{value}: {count:,}" for value, count in common)
    return f"{distinct}, most common ({counts})"


def plain_answers(selection: Selection) -> Iterator[str]:
    """Only the figures that the question asks for, each as a sentence."""
    query = selection.query
    for table in selection.tables:
        found = selection.matches[table]
        if table.layout is Layout.PASSAGES or (selection.has_matches and not found.rows):
            continue
        if query.wants_count:
            yield from _plain_counts(selection, table)
        among = f" with {found.rule}" if found.rule else ""
        for whole in selection.ranked_by(table) or selection.named_measures(table):
            column = whole.among(found.meeting) if found.meeting else whole
            if not column.values or not is_comparable(table, column):
                continue
            parts = [
                extreme(table, column, "highest") if query.wants_highest else "",
                extreme(table, column, "lowest") if query.wants_lowest else "",
                total(column) if query.wants_sum and column.is_measure else "",
                mean(column) if query.wants_mean and column.is_measure else "",
            ]
            if any(parts):
                yield f"{column.name}{among}: {', '.join(filter(None, parts))}."


def _plain_counts(selection: Selection, table: Table) -> Iterator[str]:
    if selection.lacks_name:
        return
    found = selection.matches[table]
    noun = table.words[-1] if table.words else "records"
    if found.unmet:
        yield f"There are 0 {noun} with {found.unmet_rule}."
    elif found.rule:
        yield f"There are {len(found.meeting)} {noun} with {found.rule}."
    elif found.words:
        for word, rows in found.words.items():
            yield f"There are {len(rows)} {noun} with {word_rule(word)}."
    else:
        named = [column for column in selection.named(table) if column.is_category]
        unnamed = [column for column in table.columns if column.is_category and not column.numbers]
        if named or selection.unknown:
            for column in named[:1] or unnamed[:3]:
                yield f"{column.name} {value_counts(column)}."
        if not named:
            yield f"There are {table.count} {noun} in all."
