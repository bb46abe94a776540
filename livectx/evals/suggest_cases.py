"""Cases that a model drafts from a context's Notes and one of its results."""

import asyncio
import re

from livectx.call import Result
from livectx.definition import Context, inputs
from livectx.definition.values import as_text
from livectx.evals.from_answer import shared_facts
from livectx.evals.matching import holds, normal
from livectx.evals.suggest import Writer
from livectx.evals.suite import Case, ExpectedCall
from livectx.shrink import jsontext
from livectx.shrink.picks import pick
from livectx.store.records import Processed

_DATA_CHARACTERS = 2000
_FEW_RECORDS = 5
_ONE_OF_MANY = "This is one record of many. Put its id or its name in every question."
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
    whole = result.processed.text
    data, is_one_of_many = await asyncio.to_thread(_excerpt, result.processed)
    arguments = {
        item.name: result.variables[item.name]
        for item in inputs(context)
        if result.variables.get(item.name) is not None
    }
    lines = [f"Source: {context.notes or context.name}"]
    if arguments:
        lines.append(f"Looked up: {jsontext.dumps(arguments)}")
    lines.append(f"Data: {data}")
    if is_one_of_many:
        lines.append(_ONE_OF_MANY)
    text = await writer.write(_INSTRUCTIONS, _EXAMPLE, "\n".join(lines))

    cases = {}
    for question, answer in _PAIR.findall(text):
        is_from_example = "Lyon" in question and "Lyon" not in data
        if is_from_example or (is_one_of_many and not _names_one_record(question, data, whole)):
            continue
        facts = shared_facts(question, answer, data)
        phrase = answer.strip(' ."*\r')
        if not facts and _is_copied(phrase, question, data):
            facts = [phrase]
        if facts:
            calls = _calls(context, arguments, question)
            cases[question] = Case(question, calls=calls, contains=facts[:1], model_written=True)
    return list(cases.values())


def _excerpt(processed: Processed) -> tuple[str, bool]:
    """The start of a result, and whether that is one record of a long list."""
    if len(processed.text) <= _DATA_CHARACTERS or not processed.is_json:
        return processed.text[:_DATA_CHARACTERS], False
    first = pick(jsontext.loads(processed.text), [], most_items=1)
    is_one_of_many = any(cut.total > _FEW_RECORDS for cut in first.cuts)
    return jsontext.dumps(first.data)[:_DATA_CHARACTERS], is_one_of_many


def _names_one_record(question: str, data: str, whole: str) -> bool:
    """An answer that is true of one record may be false of a day, a city or the whole list."""
    return any(whole.count(str(value)) == 1 for value in shared_facts("", question, data))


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
