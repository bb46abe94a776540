"""Making a query the processing function.

A query sees the processed result, and may be an expression or a whole function. A processing
function sees the picked response, and must be a body that returns.
"""

import re
from collections.abc import Iterator
from textwrap import indent

from msgspec.structs import replace

from livectx import background
from livectx.call import Pipeline, Result
from livectx.definition import Context
from livectx.errors import UsageError

_FENCE = re.compile(r"\A```\w*\n|```\Z")
_DECLARED = re.compile(r"^(?:function|const|let|var)\s+(\w+)", re.MULTILINE)
_CHAIN = """\
function earlier(data) {{
{earlier}
}}

function query(data) {{
{query}
}}

const output = earlier(data);
const text = typeof output === "string" ? output : JSON.stringify(output);
return query({argument});"""


def function_for_query(
    pipeline: Pipeline, context: Context, source: Result | None, code: str, answer: Result
) -> str:
    """The function with which `context` gives `answer`, which `code` made of `source`.

    Each way to read the query is tried on the response. Raises UsageError if none gives it.
    """
    if not (source and source.processed and answer.processed):
        raise UsageError("Only a query that worked can become the function.")
    for body in _bodies(code):
        function = body
        if context.has_function:
            function = _CHAIN.format(
                earlier=_indented(context.process),
                query=_indented(body),
                argument="JSON.parse(text)" if source.processed.is_json else "text",
            )
        edited = replace(
            context,
            process=function,
            picks=list(context.all_picks.fields),
            most_items=context.all_picks.most_items,
        )
        tried = background.run(pipeline.reprocess(edited, source))
        if tried.ok and tried.processed and tried.processed.text == answer.processed.text:
            return function
    raise UsageError(
        "As the processing function, this query gives another result. End it with a return "
        "statement, and have it depend on nothing but the data."
    )


def _bodies(query: str) -> Iterator[str]:
    code = _FENCE.sub("", query.strip()).strip()
    expression = code.rstrip(";")
    yield code
    start, newline, last_line = expression.rpartition("\n")
    yield f"{start}{newline}return {last_line};"
    yield f"return (\n{_indented(expression)}\n);"
    yield f"return ({expression})(data);"
    for name in _DECLARED.findall(code)[-1:]:
        yield f"{code}\nreturn {name}(data);"


def _indented(code: str) -> str:
    """Spaces would change a template literal."""
    return code.strip() if "`" in code else indent(code.strip(), "  ")
