"""Cases that a model drafts from a context's Notes and one of its results."""

import asyncio
import re
from collections import Counter
from typing import Any

from livectx.call import Result
from livectx.definition import Context, inputs
from livectx.definition.values import as_text
from livectx.evals.from_answer import shared_facts
from livectx.evals.matching import holds, normal
from livectx.evals.needs import plain_values
from livectx.evals.suggest import Writer
from livectx.evals.suite import Case, ExpectedCall
from livectx.shrink import jsontext
from livectx.shrink.picks import pick
from livectx.store.records import Processed

_DATA_CHARACTERS = 2000
_FEW_RECORDS = 5
_INSTRUCTIONS = (
    "You write test questions for an assistant that has a data source. Write four different "
    "questions that a person might ask, and that the data answers. Each question names what it "
    "is about, and has a short answer that is copied from the data. Use the format of the example."
)
_EXAMPLE = (
    "Source: Look up a train by its destination.\n"
    'Looked up: {"to":"Lyon"}\n'
    'Data: {"to":"Lyon","departs":"08:15","platform":12,"fare":39.5,"operator":"Alpine Rail"}',
    "Q: When does the train to Lyon leave?\nA: 08:15\n"
    "Q: Which platform do I need for Lyon?\nA: 12\n"
    "Q: How much is a ticket to Lyon?\nA: 39.5\n"
    "Q: Who runs the train to Lyon?\nA: Alpine Rail",
)
_PAIR = re.compile(
    r"^[\W\d]*Q(?:uestion)?\s*\d*\W*:\**\s*(.+?)\s+\W*A(?:nswer)?\s*\d*\W*:\**\s*(.+)$", re.M
)
_LONGEST_ANSWER = 40


async def suggest_cases(writer: Writer, context: Context, result: Result) -> list[Case]:
    """A question is kept only if the data holds its answer."""
    assert result.processed
    data, record = await asyncio.to_thread(_excerpt, result.processed)
    arguments = {
        item.name: result.variables[item.name]
        for item in inputs(context)
        if result.variables.get(item.name) is not None
    }
    lines = [f"Source: {context.notes or context.name}"]
    if arguments:
        lines.append(f"Looked up: {jsontext.dumps(arguments)}")
    lines.append(f"Data: {data}")
    if record:
        lines.append(f"This is one record of many. Every question must name it: {record}")
    text = await writer.write(_INSTRUCTIONS, _EXAMPLE, "\n".join(lines))

    cases = {}
    for question, answer in _PAIR.findall(text):
        if "Lyon" in question and "Lyon" not in data:  # it is from the example
            continue
        if record and not holds(normal(question), record):
            question = f"About {record}: {question}"
        facts = shared_facts(question, answer, data)
        phrase = answer.strip(' ."*\r')
        if not facts and _is_copied(phrase, question, data):
            facts = [phrase]
        if facts:
            calls = _calls(context, arguments, question)
            cases[question] = Case(question, calls=calls, contains=facts[:1], model_written=True)
    return list(cases.values())


def _excerpt(processed: Processed) -> tuple[str, str]:
    """The start of a result and, if that is one record of a long list, a value that names it.

    An answer that is true of that record may be false of a day, a city or the whole list.
    """
    text = processed.text
    if len(text) <= _DATA_CHARACTERS or not processed.is_json:
        return text[:_DATA_CHARACTERS], ""
    parsed = jsontext.loads(text)
    first = pick(parsed, [], most_items=1)
    data = jsontext.dumps(first.data)[:_DATA_CHARACTERS]
    if all(cut.total <= _FEW_RECORDS for cut in first.cuts):
        return data, ""
    counts = Counter(plain_values(parsed))
    of_records = list(plain_values(_collections(first.data)))
    short = [value for value in of_records if 0 < len(normal(value)) <= _LONGEST_ANSWER]
    return data, min(short, key=counts.__getitem__, default="")


def _collections(value: Any) -> Any:
    """Without the plain values, such as a total, that stand beside the records."""
    if not isinstance(value, dict):
        return value
    return [member for member in value.values() if isinstance(member, dict | list)]


def _is_copied(phrase: str, question: str, data: str) -> bool:
    if not 2 < len(normal(phrase)) <= _LONGEST_ANSWER:
        return False
    return holds(normal(data), phrase) and not holds(normal(question), phrase)


def _calls(
    context: Context, arguments: dict[str, object], question: str
) -> list[ExpectedCall] | None:
    """A model can be held only to the values that the question gives it."""
    if context.mode == "push":
        return [ExpectedCall(context.name, arguments)] if arguments else None
    asked = normal(question)
    texts = {name: normal(as_text(value)) for name, value in arguments.items()}
    given = {name: arguments[name] for name, text in texts.items() if text and holds(asked, text)}
    return [ExpectedCall(context.name, given)]
