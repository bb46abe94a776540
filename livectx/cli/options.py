"""Options that several commands take."""

from collections.abc import Sequence
from typing import Any

import click

from livectx.errors import UsageError


def _pairs(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> dict[str, Any]:
    given: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise UsageError("--var needs a name, an equals sign and a value, such as city=Seoul.")
        given.setdefault(name.strip(), []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in given.items()}


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON value, on failure too."
)
var_option = click.option(
    "--var",
    "values",
    metavar="K=V",
    multiple=True,
    callback=_pairs,
    help="A variable's value. Repeat a name for an array.",
)
