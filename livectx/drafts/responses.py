"""Whether a response still answers for a definition, and whether a function can be trusted."""

from typing import Any

import msgspec
from msgspec.structs import replace

from livectx import background
from livectx.call import Pipeline, Result
from livectx.definition import Context, to_table
from livectx.errors import CallError, DefinitionError

# A key that is not listed here is taken to change the request.
_NOT_SENT = """name tool_name mode notes prompt process picks most_items read_as fail_if compact
    max_tokens timeout_seconds cache_seconds price_per_call max_calls_per_day max_calls_per_month
    confirm local_only not_secrets connection redact checks variables""".split()
_NOT_SENT_OF_A_VARIABLE = ("description", "example", "enum", "pattern", "schema")
_PROCESSING = ("process", "picks", "most_items", "read_as")


def request_keys(context: Context) -> dict[str, Any]:
    """All of a definition that decides which response it gets."""
    table = to_table(context)
    keys = {key: value for key, value in table.items() if key not in _NOT_SENT}
    for name, variable in table.get("variables", {}).items():
        for key in variable.keys() - _NOT_SENT_OF_A_VARIABLE:
            keys[f"{name}.{key}"] = variable[key]
    if context.pages:
        keys |= {"read_as": context.read_as, "fail_if": context.fail_if}  # applied to each page
    return keys | {"pasted": context.pasted, "environment": context.environment}


def has_body(result: Result) -> bool:
    """Whether the API answered with success, whatever then became of the answer."""
    return result.response is not None and 200 <= result.response.status < 300


def is_whole(context: Context, result: Result) -> bool:
    """Whether there is a response to process: where paging failed, there is only one page."""
    if not (result.response and has_body(result)):
        return False
    return result.ok or bool(result.response.pages) or not context.pages


def processes_alike(one: Context, other: Context) -> bool:
    first, second = msgspec.structs.asdict(one), msgspec.structs.asdict(other)
    return all(first.get(key) == second.get(key) for key in _PROCESSING)


def check_function(pipeline: Pipeline, context: Context, samples: list[Result]) -> None:
    """Raise DefinitionError if the code does not compile, or fails on each of the samples."""
    try:
        background.run(pipeline.compile(context))
    except CallError as error:
        raise DefinitionError(f"Not saved. {error}") from None
    # A new `fail_if` may be meant to fail the very response that passed for good.
    lenient = replace(context, fail_if="")
    results = [background.run(pipeline.reprocess(lenient, sample)) for sample in samples]
    if results and not any(result.ok for result in results):
        raise DefinitionError(
            f"Not saved: it fails on the last good response, of call {samples[-1].id}. "
            f"{results[-1].error}"
        )
