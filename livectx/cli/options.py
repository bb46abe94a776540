"""Options that several commands take."""

import os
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


def _choose_environment(_: click.Context, __: click.Parameter, name: str | None) -> None:
    """Every workspace that this process opens then has it, the dashboard's too."""
    if name is not None:
        os.environ["LIVECTX_ENV"] = name


env_option = click.option(
    "--env",
    metavar="NAME",
    expose_value=False,
    callback=_choose_environment,
    help="The environment of connections, such as staging. By default, LIVECTX_ENV.",
)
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
