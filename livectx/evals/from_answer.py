"""A case, filled in from an answer and the data behind it."""

import re
from collections.abc import Sequence

from livectx.evals.matching import Wanted, holds, normal, normal_data
from livectx.evals.suite import Case, ExpectedCall
from livectx.store.chat_records import Call, Reply

_MOST_FACTS = 3
_TEXT_VALUE = re.compile(r'"((?:[^"\\]|\\.)*)"(\s*:)?')
_FIGURE = re.compile(r"(?<![A-Za-z\d])((?:[A-Z]+-?|-)?\d+(?:[-.,:/]\d+)*)(?=( [a-z]+|))")
_LIST_NUMBER = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)
_LONGEST_VALUE = 40


def case_from_reply(reply: Reply, earlier: Sequence[str] = ()) -> Case:
    """It expects the calls that succeeded, and what the answer took from their data."""
    calls = [call for call in reply.calls if call.result and call.result.ok]
    data = "\n".join(call.result.text for call in calls if call.result)
    expected: list[ExpectedCall] = []
    for call in filter(_is_expected, calls):
        arguments = {name: value for name, value in call.variables.items() if value is not None}
        one = ExpectedCall(call.context, arguments)
        if one not in expected:
            expected.append(one)
    facts = shared_facts(reply.question, reply.answer, data)
    return Case(reply.question, earlier=list(earlier), calls=expected, contains=facts)


def shared_facts(question: str, answer: str, data: str) -> list[Wanted]:
    """The figures and short values that both the answer and the data hold, and not the question."""
    said = normal(answer)
    known = normal_data(data)
    values = [text for text, colon in _TEXT_VALUE.findall(data) if not colon]
    values = [text for text in dict.fromkeys(values) if 2 < len(text) <= _LONGEST_VALUE]
    values = [text for text in values if normal(text) and normal(text) in said]
    figures = []
    for figure, unit in _FIGURE.findall(_LIST_NUMBER.sub("", answer)):
        needs_unit = len(figure) == 1 and holds(known, figure + unit)  # one digit is everywhere
        figures.append(figure + unit if needs_unit else figure)
    facts: list[str] = []
    for text in sorted(values, key=len, reverse=True) + figures:
        is_new = not holds(normal("\n".join([question, *facts])), text)
        if is_new and holds(said, text) and holds(known, text):
            facts.append(text)
    facts.sort(key=lambda text: (not re.search(r"\d", text), said.find(normal(text))))
    return list(facts[:_MOST_FACTS])


def _is_expected(call: Call) -> bool:
    """A Push call is named only for its values."""
    return not call.code and (call.mode == "pull" or bool(call.variables))
