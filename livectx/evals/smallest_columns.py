"""The values of each field of some responses, and the records that a question names."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any

from livectx.call.read import read
from livectx.definition import Context
from livectx.evals.matching import holds, normal
from livectx.evals.needs import Need, Sample, plain_values
from livectx.shrink import jsontext
from livectx.shrink.fields import shape_of
from livectx.shrink.paths import Each, Path, label
from livectx.shrink.picks import pick


@dataclass(eq=False)
class Column:
    """One field, over all the responses of a context."""

    path: Path
    tokens: float = 0
    rows: dict[Sample, list[list[str]]] = field(default_factory=dict)
    """For each response, its values in each record, ready for matching."""

    @cached_property
    def values(self) -> dict[Sample, list[str]]:
        return {sample: list(dict.fromkeys(chain(*rows))) for sample, rows in self.rows.items()}

    @cached_property
    def table(self) -> Path:
        """What holds its records: a list, or an object of parallel lists."""
        is_in_list = Each.ITEM in self.path
        return self.path[: self.path.index(Each.ITEM) + 1] if is_in_list else self.path[:-1]

    @cached_property
    def key(self) -> str:
        """Its own name, in snake case."""
        name = next((step for step in reversed(self.path) if isinstance(step, str)), "")
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().lstrip("@")

    @cached_property
    def texts(self) -> dict[Sample, str]:
        return {sample: "\n".join(values) for sample, values in self.values.items()}

    def is_named_in(self, question: str) -> bool:
        words = [word for word in self.key.split("_") if len(word) > 2]
        return any(holds(question, word) for word in words)


def columns_of(context: Context, samples: set[Sample]) -> list[Column]:
    """In the responses' order."""
    fields: dict[Path, Column] = {}
    is_xml = context.read_as == "xml"
    for sample in sorted(samples, key=lambda sample: sample.result.id):
        assert sample.result.response
        data = read(sample.result.response, context.read_as)
        if not (data.is_json and jsontext.starts_as_json(data.text)):
            continue
        value = jsontext.loads(data.text)
        for leaf in shape_of(value, xml=is_xml).leaves():
            if leaf.path:
                found = fields.setdefault(leaf.path, Column(leaf.path))
                found.tokens += leaf.tokens
                own = pick(value, [label(leaf.path)], xml=is_xml).data
                found.rows[sample] = [list(map(normal, plain_values(row))) for row in _rows(own)]
    return list(fields.values())


def _rows(picked: Any) -> list[Any]:
    """The items of the outermost list in one field's pick. Without a list, it is one row."""
    while isinstance(picked, dict) and len(picked) == 1:
        picked = next(iter(picked.values()))
    return picked if isinstance(picked, list) else [picked]


def mentioned_values(fields: list[Column], need: Need) -> set[str]:
    """The values that the question spells out, but for those within a longer one."""
    question = normal("\n".join([*need.case.earlier, need.case.question]))
    values = {value for one in fields for value in one.values.get(need.sample, [])}
    found = [value for value in values if len(value) > 1 and value in question]
    found = [value for value in found if holds(question, value)]
    return {value for value in found if sum(value in other for other in found) == 1}


def in_named_records(fields: list[Column], need: Need) -> dict[Column, list[str]]:
    """Each field's values in the records that the question fits best, or else in all."""
    mentioned = mentioned_values(fields, need)
    matches: dict[Path, Counter[int]] = {one.table: Counter() for one in fields}
    for one in fields:
        if mentioned.intersection(one.values.get(need.sample, [])):
            for number, row in enumerate(one.rows[need.sample]):
                matches[one.table][number] += sum(map(len, mentioned.intersection(row)))
    values = {}
    for one in fields:
        rows = one.rows.get(need.sample, [])
        counts = matches[one.table]
        if len(rows) > 1 and len(counts) == len(rows):
            best = max(counts.values())
            rows = [rows[number] for number, count in counts.items() if count == best]
        values[one] = list(chain(*rows))
    return values
