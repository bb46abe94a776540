"""Notes and descriptions that a model rewrites from the failures at `call` and `arguments`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from livectx.definition import Context, Input, inputs
from livectx.errors import UsageError
from livectx.evals.matching import allows, normal
from livectx.evals.report import Outcome, Report
from livectx.evals.suggest import Writer
from livectx.evals.suite import Case
from livectx.shrink import jsontext

_MOST_SHOWN = 12
_LONGEST = 600
_NOTES = (
    "An assistant reads a tool's description to decide when to call it, and it chose wrongly. "
    "Rewrite the description in one or two sentences. Keep what is true, and say which kinds of "
    "question it is for. Reply with the new description only."
)
_NOTES_EXAMPLE = (
    "Tool: Train times\nDescription: Timetable API.\n"
    "It must be called for: When is the last train to Lyon?\n"
    "It must not be called for: Is there a hotel near the station?",
    "Look up train departures, arrivals and platforms. Use it for any question about when or "
    "where a train runs, and not for hotels.",
)
_DESCRIPTION = (
    "An assistant reads the description of a tool's argument to fill it in, and it gave wrong "
    "values. Rewrite the description in one sentence that says which form the value must have. "
    "Reply with the new description only."
)
_DESCRIPTION_EXAMPLE = (
    "Tool: Train times\nArgument: station\nDescription: the station\n"
    'For "Trains from Lyon Part-Dieu?" it gave "Lyon Part-Dieu", and the right value is "LPD"',
    "The station's code of three capital letters, such as LPD, and not its name.",
)


@dataclass
class Mistakes:
    """Those made with one context, as lines for the model."""

    calls: list[str] = field(default_factory=list)
    arguments: dict[str, list[str]] = field(default_factory=dict)


def failures_to_show(report: Report) -> list[Outcome]:
    """Every other failure of each kind. The rest are held back, to score the suggestion on."""
    failed = {one.case: one for one in report.score().cases if one.stage in ("call", "arguments")}
    if not failed:
        raise UsageError("No case of the latest run failed at the stage call or arguments.")
    kinds: dict[tuple[str | None, ...], list[Outcome]] = {}
    for outcome in failed.values():
        expected = [call.context for call in report.cases[outcome.case].calls or []]
        kinds.setdefault((outcome.stage, *expected), []).append(outcome)
    return [outcome for alike in kinds.values() for outcome in alike[::2]][:_MOST_SHOWN]


def mistakes_with(context: Context, failures: Sequence[tuple[Case, Outcome]]) -> Mistakes:
    mistakes = Mistakes()
    if context.mode != "pull":
        return mistakes
    for case, outcome in failures:
        expected = [call for call in case.calls or [] if call.context == context.name]
        made = [call for call in outcome.calls if call.context_id == context.id and not call.code]
        if expected and not made:
            mistakes.calls.append(f"It must be called for: {case.question}")
        elif made and not expected and case.calls is not None:
            mistakes.calls.append(f"It must not be called for: {case.question}")
        elif made and expected:
            for name, allowed in expected[0].arguments.items():
                given = made[0].variables.get(name)
                if not allows(allowed, given):
                    line = _wrong_value(case.question, given, allowed)
                    mistakes.arguments.setdefault(name, []).append(line)
    return mistakes


async def suggest_notes(writer: Writer, context: Context, mistakes: Mistakes) -> dict[str, Any]:
    """The keys of the definition to change. Empty if the model wrote nothing usable."""
    keys: dict[str, Any] = {}
    if mistakes.calls:
        task = [f"Tool: {context.name}", f"Description: {context.notes}", *mistakes.calls]
        notes = _usable(await writer.write(_NOTES, _NOTES_EXAMPLE, "\n".join(task)), context.notes)
        if notes:
            keys["notes"] = notes
    for item in inputs(context):
        if item.name in mistakes.arguments:
            description = await _describe(writer, context, item, mistakes.arguments[item.name])
            if description:
                keys.setdefault("variables", {})[item.name] = {"description": description}
    return keys


def _wrong_value(question: str, given: Any, allowed: Any) -> str:
    right = allowed[0] if isinstance(allowed, list) and allowed else allowed
    gave = "nothing" if given is None else jsontext.dumps(given)
    return f'For "{question}" it gave {gave}, and the right value is {jsontext.dumps(right)}'


async def _describe(writer: Writer, context: Context, item: Input, lines: list[str]) -> str:
    task = [f"Tool: {context.name}", f"Argument: {item.name}", f"Description: {item.description}"]
    text = await writer.write(_DESCRIPTION, _DESCRIPTION_EXAMPLE, "\n".join(task + lines))
    return _usable(text, item.description)


def _usable(text: str, old: str) -> str:
    """The reply's first paragraph, unless it is unchanged, too long, or the example again."""
    text = re.sub(r"\A[^\n]{0,40}description\W*:\W*", "", text, flags=re.IGNORECASE)
    text = " ".join(text.split("\n\n")[0].split()).strip('"`')
    repeats = [normal(old), normal(_NOTES_EXAMPLE[1]), normal(_DESCRIPTION_EXAMPLE[1])]
    return "" if normal(text) in repeats or len(text) > _LONGEST else text
