"""The fewest fields that keep the cases' facts, and what identifies their records."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from livectx import units
from livectx.call import Pipeline
from livectx.definition import Context
from livectx.definition.model import DEFAULT_PROCESS
from livectx.definition.values import as_text
from livectx.errors import UsageError
from livectx.evals.matching import Wanted, holds_fact, members, normal, quoted
from livectx.evals.needs import Delivery, Need
from livectx.evals.smallest_columns import Column, columns_of, in_named_records, mentioned_values
from livectx.shrink.paths import Each, Path, label

_IDENTIFYING = (
    re.compile(r"name|title|subject|label|summary"),
    re.compile(r"id|key|number|code|symbol|sku"),
    re.compile(r"(date|time|day)\w*|\w+_(name|title)"),
)
"""The keys that tell records apart, the most readable first."""
_UNIT = re.compile(r"(\w+_)?(units?|currency)|base")
_NUMBER = re.compile(r"-?[\d.]+")
_MOST_REPAIRS = 25


@dataclass(frozen=True)
class Smallest:
    context: Context
    """As it is saved."""
    picks: list[str]
    cases: int
    """How many cases it rests on."""
    tokens_before: int
    tokens_after: int
    """Those of the results that these cases get, together."""

    @property
    def keys(self) -> dict[str, Any]:
        """What it changes in the definition. The picks take the place of any function."""
        return _keys(self.context, self.picks)


def saving(found: Sequence[Smallest]) -> str:
    """Over the results of these contexts together."""
    before = sum(one.tokens_before for one in found)
    after = sum(one.tokens_after for one in found)
    return f"{100 * (before - after) // before}% fewer tokens"


def smallest(pipeline: Pipeline, context: Context, needs: Sequence[Need]) -> Smallest:
    """`needs` may include cases with no facts, for the fields that their questions name.

    Raises UsageError, which says why there is nothing to offer.
    """
    with_facts = [need for need in needs if need.facts]
    if not with_facts:
        raise UsageError("No case has a fact that its responses hold.")
    fields = columns_of(context, {need.sample for need in needs})
    if not fields:
        raise UsageError("Its response is text, so it has no fields to pick.")
    kept = _cover(fields, with_facts)
    kept |= _asked_about(fields, needs, kept)
    kept = _repaired(pipeline, context, fields, kept, with_facts)
    picks = _picks(fields, kept)
    saved = Delivery(pipeline, context)
    picked = _delivery(pipeline, context, picks)
    for need in with_facts:
        for fact in picked.lost(need):
            raise UsageError(f"No choice of fields keeps {quoted(fact)}: {need.case.question}")
    before = sum(saved.result(need).tokens for need in with_facts)
    after = sum(picked.result(need).tokens for need in with_facts)
    if after > before * 0.99:
        size = units.tokens(before / len(with_facts))
        raise UsageError(f"At {size} a result, it is as small as its cases allow.")
    cases = len({id(need.case) for need in with_facts})
    return Smallest(context, picks, cases, before, after)


def _sources(fields: list[Column], need: Need, fact: Wanted) -> list[Column]:
    """The fields that hold a fact. A number within a date or a URL counts only as a last resort."""
    near = in_named_records(fields, need)
    holding = [one for one in fields if holds_fact("\n".join(near[one]), fact)]
    holding = holding or [one for one in fields if holds_fact(one.texts.get(need.sample, ""), fact)]
    if not _is_number(fact):
        return holding
    stated = []
    for one in holding:
        values = [value for value in one.values[need.sample] if holds_fact(value, fact)]
        if any(" " in value or _NUMBER.fullmatch(value) for value in values):
            stated.append(one)
    question = normal(need.case.question)
    return [one for one in stated if one.is_named_in(question)] or stated or holding


def _is_number(fact: Wanted) -> bool:
    return any(_NUMBER.fullmatch(normal(member)) for member in members(fact))


def _cover(fields: list[Column], needs: Sequence[Need]) -> set[Column]:
    """Greedy set cover. Where only bare numbers tell two fields apart, both stay."""
    left = [(fact, _sources(fields, need, fact)) for need in needs for fact in need.facts]
    left = [(fact, sources) for fact, sources in left if sources]
    kept: set[Column] = set()
    while left:
        covered = {one: [fact for fact, sources in left if one in sources] for one in fields}
        best = max(fields, key=lambda one: (len(covered[one]), -one.tokens))
        kept.add(best)
        if all(map(_is_number, covered[best])):
            kept.update(_rivals(best, [one for one in fields if covered[one] == covered[best]]))
        left = [(fact, sources) for fact, sources in left if best not in sources]
    return kept


def _rivals(best: Column, tied: list[Column]) -> list[Column]:
    """Those that do not merely repeat a cheaper one, as HTML repeats a text."""
    rivals = [best]
    for one in sorted(tied, key=lambda one: one.tokens):
        if not any(_repeats(one, cheaper) for cheaper in rivals):
            rivals.append(one)
    return rivals


def _repeats(one: Column, other: Column) -> bool:
    return all(
        " " in value and value in one.texts.get(sample, "")
        for sample, values in other.values.items()
        for value in values
    )


def _asked_about(fields: list[Column], needs: Sequence[Need], covering: set[Column]) -> set[Column]:
    """The fields that a question picks its records by, or works its answer out from."""
    records = {one.path[:-1] for one in covering}
    kept: set[Column] = set()
    for need in needs:
        is_worked_out = need.case.facts is not None
        if not (need.facts or is_worked_out):
            continue
        question = normal(need.case.question)
        mentioned = mentioned_values(fields, need)
        arguments = [normal(as_text(value)) for value in need.sample.result.variables.values()]
        for one in fields:
            values = one.values.get(need.sample, [])
            # An API also echoes an argument, or lists it among keywords.
            names_the_record = one.path[:-1] in records and len(values) == 1
            values = [value for value in values if names_the_record or value not in arguments]
            if mentioned.intersection(values):
                kept.add(one)
            if is_worked_out and one.is_named_in(question):
                kept.add(one)
    return kept


def _repaired(
    pipeline: Pipeline, context: Context, fields: list[Column], kept: set[Column], needs: list[Need]
) -> set[Column]:
    """`kept`, and any field without which a fact fails to reach the model, as in a large result."""
    delivery = _delivery(pipeline, context, _picks(fields, kept))
    for need in needs:
        for fact in delivery.lost(need):
            likely = sorted(_sources(fields, need, fact), key=lambda one: one.tokens)
            others = [one for one in dict.fromkeys(likely + fields) if one not in kept]
            for one in others[:_MOST_REPAIRS]:
                wider = _delivery(pipeline, context, _picks(fields, kept | {one}))
                if fact not in wider.lost(need):
                    kept, delivery = kept | {one}, wider
                    break
            else:
                return kept
    return kept


def _picks(fields: list[Column], kept: set[Column]) -> list[str]:
    """`kept`, with their units and a field that identifies each of their records."""
    chosen = set(kept)
    for one in kept:
        parents = [one.path[:length] for length in range(len(one.path))]
        for parent in parents:
            siblings = [other for other in fields if other.path[:-1] == parent]
            if any(map(_NUMBER.fullmatch, next(iter(one.values.values())))):
                chosen.update(other for other in siblings if _UNIT.fullmatch(other.key))
            is_record = parent[-1:] == (Each.ITEM,)
            is_column = parent == parents[-1] and _has_many(one) and not _in_collection(parent)
            if is_record or is_column:
                chosen.update(_identifier(siblings, kept))
    return [label(one.path) for one in fields if one in chosen]


def _has_many(one: Column) -> bool:
    return any(len(values) > 1 for values in one.values.values())


def _in_collection(path: Path) -> bool:
    return any(isinstance(step, Each) for step in path)


def _identifier(siblings: list[Column], kept: set[Column]) -> list[Column]:
    """One that is kept anyway, or the most readable, or else the first that varies."""
    named = [one for keys in _IDENTIFYING for one in siblings if keys.fullmatch(one.key)]
    candidates = [one for one in named if one in kept] + named + list(filter(_has_many, siblings))
    return candidates[:1]


def _keys(context: Context, picks: list[str]) -> dict[str, Any]:
    return {"picks": picks, "most_items": context.all_picks.most_items, "process": DEFAULT_PROCESS}


def _delivery(pipeline: Pipeline, context: Context, picks: list[str]) -> Delivery:
    return Delivery(pipeline, replace(context, **_keys(context, picks)))
