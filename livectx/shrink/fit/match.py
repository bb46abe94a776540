"""Which records of a table a question is about.

A value, a date or a number that the question states is a condition. Conditions on one field are
alternatives, and those on different fields narrow each other. Other words only rank records.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, pairwise

from livectx.shrink.fit import language
from livectx.shrink.fit.conditions import Condition, conditions_of
from livectx.shrink.fit.question import Query, Term
from livectx.shrink.fit.tables import Layout, Table

FEW = 25
"""Up to this many records count as named one by one."""

_NEAR_BEST_NAME = 0.7
_NEAR_BEST = 0.45


@dataclass
class Match:
    """`rows` are the records to show, best first. `meeting` are those that meet `rule` exactly.

    `unmet` are the rules that none of them meets. `words` has the rows that hold each other word
    of the question, of which some are `names`; no row holds the `unknown` ones. `is_sure` if the
    question names these records, so that no others are needed.
    """

    rows: list[int] = field(default_factory=list)
    meeting: set[int] = field(default_factory=set)
    rule: str = ""
    conditions: list[Condition] = field(default_factory=list)
    unmet: list[str] = field(default_factory=list)
    words: dict[str, set[int]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)
    unknown: list[Term] = field(default_factory=list)
    is_sure: bool = False

    @property
    def is_exact(self) -> bool:
        """Whether the records to show are just those that meet the rule."""
        return bool(self.meeting) and len(self.rows) == len(self.meeting)

    @property
    def unmet_rule(self) -> str:
        """All that the question states, which no record meets."""
        return " and ".join(filter(None, [self.rule, *self.unmet]))

    def reason(self, row: int) -> str:
        """Why this record matches, for a person."""
        reasons = [str(condition) for condition in self.conditions if row in condition.rows]
        reasons += [f"has '{word}'" for word, rows in self.words.items() if row in rows]
        return ", ".join(reasons) or "has a value that the question states"


def word_rule(word: str) -> str:
    return f"the word '{word}'"


def match(table: Table, query: Query) -> Match:
    if not query.text:
        return Match()
    conditions, others = conditions_of(table, query)
    found = _combine(conditions)
    terms = [term for term in _terms(table, query) if not _is_covered(term, conditions)]
    for term in terms:
        words = _find_term(table, term)
        found.words |= words
        if term.is_name or language.PREPOSITION_BEFORE.search(query.text[: term.start]):
            found.names.update(words)
        if not words and not language.KOREAN_VERB.fullmatch(term.text):
            found.unknown.append(term)
    if query.wants_figure and table.layout is not Layout.PASSAGES:
        _narrow_by_names(found)
    phrases = [_find_term(table, phrase) for phrase in _phrases(terms, query, found)]
    _rank(found, table, [rows for words in phrases for rows in words.values()])
    if not query.wants_figure:
        others += [other for other in conditions if other.rows.isdisjoint(found.meeting)]
        also = [row for other in others if len(other.rows) <= FEW for row in sorted(other.rows)]
        found.rows = list(dict.fromkeys(found.rows + also))
    if query.says(language.OVERVIEW) and not found.conditions:
        found.is_sure = False
    return found


def _combine(conditions: list[Condition]) -> Match:
    """Narrow by each field in turn, the rarest first, but never down to no record."""
    groups: dict[object, list[Condition]] = defaultdict(list)
    for condition in sorted(conditions, key=lambda condition: condition.start):
        is_alternative = condition.operator in ("=", "in")
        groups[condition.column if is_alternative else condition.start].append(condition)
    found = Match(conditions=conditions)
    rules: list[str] = []
    for group in sorted(groups.values(), key=lambda group: sum(len(c.rows) for c in group)):
        rows = set().union(*(condition.rows for condition in group))
        narrowed = found.meeting & rows if rules else rows
        rule = " or ".join(map(str, group))
        if len(group) > 1 and len(groups) > 1:
            rule = f"({rule})"
        if not narrowed:
            found.unmet.append(rule)
            continue
        found.meeting = narrowed
        rules.append(rule)
    found.rule = " and ".join(rules)
    return found


def _terms(table: Table, query: Query) -> list[Term]:
    """The words to look for in values: not those that only name a field or the table."""
    terms = query.terms
    if table.layout is not Layout.PASSAGES:
        names = table.words + [word for column in table.columns for word in column.words]
        stems = set(map(language.stem, names))
        terms = [term for term in terms if stems.isdisjoint(_stems_of(term))]
    for date in query.dates:
        if date.is_relative or (date.offset == 0 and len(date.iso) > len("2026")):
            terms = [term for term in terms if not date.start <= term.start < date.end]
            if not date.is_relative:
                typed = query.text[date.start : date.end]
                terms.append(Term(date.start, date.end, typed, True, date.without_time().iso))
    return terms


def _stems_of(term: Term) -> list[str]:
    return [language.stem(term.text), *language.korean_stems(term.text)]


def _is_covered(term: Term, conditions: list[Condition]) -> bool:
    return any(c.start < term.end and term.start < c.end for c in conditions)


def _find_term(table: Table, term: Term) -> dict[str, set[int]]:
    """The rows that hold the term, under the form in which they hold it."""
    columns = [column for column in table.columns if str in column.types]
    if not term.is_name:
        columns = [column for column in columns if not column.is_link]
    for piece, pattern in term.forms:
        rows: set[int] = set()
        for column in columns:
            if piece in column.joined:
                texts = set(compress(column.distinct, map(pattern.search, column.folded)))
                rows |= column.rows_with(texts) if texts else set()
        if rows:
            return {term.text if term.text.isascii() else piece: rows}
    words: dict[str, set[int]] = {}
    for pair in term.pairs():
        words |= _find_term(table, pair)
    return words


def _phrases(terms: list[Term], query: Query, found: Match) -> Iterator[Term]:
    """Each two neighbouring words that were both found."""
    for first, second in pairwise(sorted(terms, key=lambda term: term.start)):
        text = query.text[first.start : second.end]
        if text == f"{first.text} {second.text}" and {first.text, second.text} <= set(found.words):
            yield Term(first.start, second.end, text, is_name=True)


def _narrow_by_names(found: Match) -> None:
    """A figure "in Alaska" is over the records that hold the word, though it is no whole value."""
    names = sorted(found.names)
    if not names:
        return
    rows = set.intersection(*(found.words[name] for name in names))
    rule = " and ".join(map(word_rule, names))
    if not rows:
        rows = set.union(*(found.words[name] for name in names))
        rule = f"({' or '.join(map(word_rule, names))})"
    narrowed = found.meeting & rows if found.rule else rows
    if narrowed:
        found.meeting = narrowed
        found.rule = " and ".join(filter(None, [found.rule, rule]))
    else:
        found.unmet.append(rule)


def _rank(found: Match, table: Table, phrases: list[set[int]]) -> None:
    """Put the records in order by the rarity of the words that they hold, and drop the weak."""
    scores: Counter[int] = Counter()
    for rows in [*found.words.values(), *phrases]:
        rarity = round(100 * math.log(1 + table.count / len(rows)))
        scores.update(dict.fromkeys(rows, rarity))
    candidates = sorted(found.meeting or scores)
    scored = [row for row in candidates if row in scores]
    scored.sort(key=scores.__getitem__, reverse=True)
    found.rows = scored + [row for row in candidates if row not in scores]
    if not found.rows:
        return
    best = found.rows[0]
    is_named = 0 < len(found.meeting) <= FEW
    held = [word for word, rows in found.words.items() if best in rows]
    names = found.names
    missed = len(found.words) + len(found.unknown) - len(held)
    found.is_sure = bool(found.meeting) or not names.isdisjoint(held) or len(held) > missed
    if found.is_sure and held and not is_named:
        least = scores[best] * (_NEAR_BEST if names.isdisjoint(held) else _NEAR_BEST_NAME)
        found.rows = [row for row in found.rows if scores.get(row, 0) >= least]
    # "Compare Ana and Min" is about records that share no word. A category names no record.
    is_settled = bool(names) or any(not c.column.is_category for c in found.conditions)
    for word, rows in found.words.items():
        is_left_out = word not in held and len(rows) <= FEW
        if is_left_out and (word in names or not is_settled):
            found.rows += sorted(rows, key=lambda row: (-scores[row], row))[:3]
    found.rows = list(dict.fromkeys(found.rows))
