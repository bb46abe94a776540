"""`livectx list`, `call`, `log` and `check`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Any

import click

import livectx
from livectx import units
from livectx.cli.options import json_option, var_option
from livectx.cli.output import print_json, print_table, say, warn
from livectx.errors import UsageError
from livectx.shrink import jsontext


@click.command("list")
@json_option
def list_contexts(as_json: bool) -> None:
    """List the workspace's contexts."""
    from livectx.definition import inputs

    with livectx.Workspace() as ws:
        contexts, broken = ws.scan()
    variables = [[item.name for item in inputs(context)] for context in contexts]
    if as_json:
        fields = ("name", "id", "mode", "method", "url", "notes")
        pairs = zip(contexts, variables, strict=True)
        print_json(
            [{key: getattr(c, key) for key in fields} | {"variables": names} for c, names in pairs]
        )
    else:
        rows = [
            (c.name, c.mode, c.method, ", ".join(v), c.url)
            for c, v in zip(contexts, variables, strict=True)
        ]
        print_table(("NAME", "MODE", "METHOD", "VARIABLES", "URL"), rows)
    for file in broken:
        warn(f"Not usable: {file}")


@click.command()
@click.argument("name", metavar="NAME|FILE.toml")
@var_option
@click.option("--args", default="{}", metavar="JSON", help="The values as a JSON object.")
@click.option("--message", default="", help="The user's message, for computed variables.")
@json_option
def call(name: str, values: dict[str, Any], args: str, message: str, as_json: bool) -> None:
    """Call a context and print the text that a model would get."""
    arguments = _arguments(args) | values
    with livectx.Workspace() as ws:
        is_file = name.lower().endswith(".toml") and (
            Path(name).exists() or name not in [c.name for c in ws.contexts()]
        )
        result = ws.call(
            ws.load(name) if is_file else name, arguments, message=message, caller="cli"
        )
    if as_json:
        print_json(result.as_json())
    else:
        if result.ok:
            say(result.text)
        cached = (
            f"From the cache, {units.duration(result.age)} old." if result.age is not None else ""
        )
        for line in filter(None, [*result.console, result.error, result.notice, cached]):
            warn(line)
    sys.exit(0 if result.ok else 1)


def _arguments(as_json: str) -> dict[str, Any]:
    try:
        arguments = jsontext.loads(as_json)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise UsageError("""--args needs a JSON object, such as '{"city": "Seoul"}'.""")
    return arguments


@click.command()
@click.option("--context", metavar="NAME", help="Only this context's calls.")
@click.option(
    "--limit", type=click.IntRange(0, 2**53), metavar="N", help="By default 20; with --csv, all."
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that opens in a spreadsheet.")
def log(context: str | None, limit: int | None, as_json: bool, as_csv: bool) -> None:
    """Show the latest calls, newest first."""
    if as_json and as_csv:
        raise UsageError("Choose --json or --csv, not both.")
    with livectx.Workspace() as ws:
        if as_csv:
            sys.stdout.buffer.writelines(
                ws.costs.log_csv(ws.logged_id(context) if context else None, limit)
            )
            return
        results = ws.log(context, 20 if limit is None else limit)
    if as_json:
        print_json([result.as_json() for result in results])
        return
    rows = [
        (
            f"{datetime.fromtimestamp(result.at):%Y-%m-%d %H:%M:%S}",
            result.context,
            result.caller,
            f"{result.outcome} {result.status or ''}",
            units.duration(result.ms / 1000),
            f"{result.raw_tokens:,} → {result.tokens:,}",
            (result.error or jsontext.dumps(result.variables))[:70],
        )
        for result in results
    ]
    print_table(
        ("WHEN", "CONTEXT", "CALLER", "OUTCOME", "TIME", "TOKENS", "VARIABLES OR ERROR"), rows
    )


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@json_option
def check(names: tuple[str, ...], as_json: bool) -> None:
    """Run the saved checks of these contexts, or of all. Exits with 1 if any fails."""
    with livectx.Workspace() as ws:
        contexts, broken = ([ws.get(name) for name in names], []) if names else ws.scan()
        if unchecked := [context.name for context in contexts if names and not context.checks]:
            raise UsageError(
                f"'{unchecked[0]}' has no checks. Save one in the Playground, or add [[checks]]."
            )
        report = [
            {"context": file.name or file.path.name, "ok": False, "error": str(file)}
            for file in broken
        ]
        for context in contexts:
            report += [
                item.result.as_json() | {"ok": item.ok, "error": item.problem}
                for item in ws.check(context)
            ]
    failed = sum(not row["ok"] for row in report)
    if as_json:
        print_json(report)
    else:
        for row in report:
            values = f" {jsontext.dumps(row['variables'])}" if row.get("variables") else ""
            say(
                f"pass  {row['context']}{values}"
                if row["ok"]
                else f"FAIL  {row['context']}{values}: {row['error']}"
            )
        say(f"{len(report) - failed} of {len(report)} checks passed.")
    sys.exit(1 if failed else 0)
