"""Which records to show for a question, in the order in which they deserve room."""

import heapq
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from itertools import chain, zip_longest

from livectx.shrink.fit import language
from livectx.shrink.fit.columns import Column, Route
from livectx.shrink.fit.match import FEW, Match, match
from livectx.shrink.fit.question import Query, Question, Term
from livectx.shrink.fit.tables import Layout, Table

_EXAMPLES = 5
_MOST_RANKED_FIELDS = 12
_TOP_N = re.compile(r"(?:top|bottom|the|last|first|latest|상위|하위|上位) ?(\d\d?)(?![\d:-])")


class Kind(Enum):
    """Why a record is shown."""

    TOTALS = "a row of totals"
    EXTREME = "highest or lowest"
    MATCH = "matches"
    START = "from the start, to fill the room"
    PARENT = "holds records that are shown"


@dataclass(frozen=True, slots=True)
class Pick:
    table: Table
    row: int
    kind: Kind
    reason: str = ""


class Selection:
    """What a question asks of some tables. With `plain`, only what it surely asks."""

    def __init__(self, tables: list[Table], question: Question, plain: bool) -> None:
        self.tables = tables
        self.plain = plain
        self.query = Query(question.text, question.today)
        self.matches = self._match(self.query)
        self.unknown = self._unknown_terms(language.fold(question.argument_text))
        self.follows_up = False
        if question.earlier and self._may_follow_up():
            earlier = Query(question.earlier, question.today)
            matches = self._match(earlier)
            self.follows_up = any(found.rows for found in matches.values())
            if self.follows_up:
                self.matches = matches
                self.query.terms += earlier.terms

    def _match(self, query: Query) -> dict[Table, Match]:
        """Where one table has a stated value, a stray word in another does not count."""
        matches = {table: match(table, query) for table in self.tables}
        if any(found.meeting for found in matches.values()):
            for table, found in matches.items():
                if not found.is_sure:
                    matches[table] = replace(found, rows=[])
        return matches

    def _unknown_terms(self, arguments: str) -> list[Term]:
        """The words that no table holds. An API need not repeat the arguments that it was given."""
        unknown = [found.unknown for found in self.matches.values()] or [self.query.terms]
        terms = [term for term in unknown[0] if not term.is_in(arguments)]
        return [term for term in terms if all(term in others for others in unknown)]

    def _may_follow_up(self) -> bool:
        if self.is_sure or any(term.is_name for term in self.unknown):
            return False
        if self.query.says(language.REFERS_BACK):
            return True
        return not self.has_matches and not self.query.wants_figure

    @property
    def has_matches(self) -> bool:
        return any(found.rows for found in self.matches.values())

    @property
    def is_sure(self) -> bool:
        return any(found.is_sure for found in self.matches.values())

    def naming(self, table: Table, column: Column) -> float:
        """How clearly the question names a field. "Orders" names their list, not `order_id`."""
        own = set(map(language.stem, table.words))
        words = [word for word in column.words if language.stem(word) not in own]
        if self.query.naming(column.words) >= 1:
            return self.query.naming(column.words)
        return self.query.naming(words)

    def named(self, table: Table) -> list[Column]:
        """The columns that the question names, the clearest first."""
        if table.layout is Layout.PASSAGES:
            return []
        return self._named[table]

    @cached_property
    def _named(self) -> dict[Table, list[Column]]:
        named = {}
        for table in self.tables:
            columns = sorted(table.columns, key=lambda column: len(column.route))
            scores = {column: self.naming(table, column) for column in columns}
            columns = [column for column in columns if scores[column] and not column.is_link]
            named[table] = sorted(columns, key=scores.__getitem__, reverse=True)
        return named

    def stated(self, table: Table) -> list[Column]:
        """The columns of which the question states a value."""
        return [condition.column for condition in self.matches[table].conditions]

    def named_measures(self, table: Table) -> list[Column]:
        """The numbers that the question names most clearly."""
        measures = [column for column in self.named(table) if column.is_measure]
        measures = [column for column in measures if column not in self.stated(table)] or measures
        best = self.naming(table, measures[0]) if measures else 0
        return [column for column in measures if self.naming(table, column) == best][:3]

    def ranked_by(self, table: Table) -> list[Column]:
        """The columns whose highest or lowest the question asks for, as far as it says."""
        if not self.query.wants_extreme or table.layout is Layout.PASSAGES:
            return []
        columns = self.named_measures(table)
        if not columns:
            named = self.named(table)[:1]
            columns = [column for column in named if column.is_identifier and column.numbers]
        if self.query.says(language.RECENCY):
            dated = (column for column in self.named(table) + table.columns if column.is_date)
            columns = columns + [column for column in [next(dated, None)] if column]
        return columns

    def scope(self, table: Table) -> set[int]:
        """The rows that a figure is asked over. Empty for all of them."""
        rows = self.matches[table].meeting
        return rows if len(rows) < table.count else set()

    def needed(self, table: Table) -> set[Route]:
        """The fields that a shortened record keeps before others."""
        matched = self.stated(table)
        return {column.route for column in table.labels + matched + self.ranked_by(table)}

    def only_fields(self, table: Table) -> set[Route]:
        """All that a small model needs of a record, if the question names a field. Else empty."""
        matched = self.stated(table)
        named = [column for column in self.named(table) if column not in matched + table.labels]
        if not self.plain or not named or self.query.wants_link:
            return set()
        least = 0.5 if self.naming(table, named[0]) > 0.5 else 0
        columns = [column for column in named if self.naming(table, column) > least]
        return self.needed(table) | {column.route for column in columns}

    def picks(self) -> Iterator[Pick]:
        """Every record worth showing, some perhaps twice."""
        yield from self.asked
        if self._fills:
            roots = [table for table in self.tables if table.parent is None]
            yield from _in_turn(_from_start(table) for table in roots)
            yield from _in_turn(_from_start(table) for table in self.tables if table.parent)

    @cached_property
    def asked(self) -> list[Pick]:
        """The records that the question is about, as many as any result could hold."""
        extremes = list(_in_turn(map(self._extremes, self.tables)))
        matches = list(_in_turn(map(self._matching, self.tables)))
        return extremes + matches

    @cached_property
    def _fills(self) -> bool:
        if self.plain:
            is_answered = self.has_matches or self.asked or self.query.wants_count
            return not is_answered and not self.lacks_name
        if self.query.says(language.OVERVIEW):
            return not self.is_sure
        return not self.is_sure and not any(map(self.ranked_by, self.tables))

    @property
    def lacks_name(self) -> bool:
        """Whether the question names a record that is not there. A series has only dates."""
        names = [term for term in self.unknown if term.is_name]
        labels = [column for table in self.tables for column in table.labels]
        if all(column.is_date for column in labels):
            return any(term.iso for term in names)
        return bool(names)

    def _matching(self, table: Table) -> Iterator[Pick]:
        found = self.matches[table]
        rows = found.rows
        has_other_words = not found.names.issuperset(found.words)
        is_figure_enough = self.query.wants_figure and found.is_exact and not has_other_words
        if self.plain and is_figure_enough and len(found.meeting) > 1:
            rows = []
        elif self.plain:
            rows = rows[:3]
        elif is_figure_enough and len(rows) > FEW:
            rows = [] if self.ranked_by(table) else rows[:_EXAMPLES]
        for row in rows[:20_000]:
            yield Pick(table, row, Kind.MATCH)
            asks_or_announces = table.layout is Layout.PASSAGES and (
                table.records[row].rstrip("*\r\n ").endswith(("?", ":", "？"))
            )
            if asks_or_announces and row + 1 < table.count:
                yield Pick(table, row + 1, Kind.MATCH, "follows a passage that matches")

    def _extremes(self, table: Table) -> Iterator[Pick]:
        if not self.query.wants_extreme or table.layout is Layout.PASSAGES:
            return
        columns = self.ranked_by(table)
        top = _TOP_N.search(self.query.text)
        count = int(top[1]) if top else _EXAMPLES
        if self.plain and not top:
            count = 1
        if not columns:
            measures = [column for column in table.columns if column.is_measure]
            measures.sort(key=lambda column: (column.is_repeated, len(column.route)))
            columns = measures[: 1 if self.plain else _MOST_RANKED_FIELDS]
            count = 1
        scope = self.scope(table)
        ends = {"highest": self.query.wants_highest, "lowest": self.query.wants_lowest}
        rankings = []
        for column in columns:
            scoped = column.among(scope) if scope else column
            for end, is_wanted in ends.items():
                # A rank gets both ends, since the highest rank is the lowest number.
                if is_wanted or (not self.plain and "rank" in column.words):
                    rankings.append(_ranking(table, scoped, count if is_wanted else 1, end))
        yield from _in_turn(rankings)


def _ranking(table: Table, column: Column, count: int, end: str) -> list[Pick]:
    keys = column.order or []
    take = heapq.nlargest if end == "highest" else heapq.nsmallest
    indexes = take(count, range(len(keys)), key=keys.__getitem__)
    reason = f"among the {end} by {column.name}"
    return [Pick(table, column.rows[index], Kind.EXTREME, reason) for index in indexes]


def _from_start(table: Table) -> Iterator[Pick]:
    return (Pick(table, row, Kind.START) for row in range(len(table.records)))


def _in_turn(groups: Iterable[Iterable[Pick]]) -> Iterator[Pick]:
    """The first of each group, then the second of each, and so on."""
    return filter(None, chain.from_iterable(zip_longest(*groups)))
