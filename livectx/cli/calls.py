"""`livectx list`, `call`, `log` and `check`."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import livectx
from livectx import units
from livectx.cli.options import json_option, var_option
from livectx.cli.output import print_json, print_table, say, warn
from livectx.cli.secrets import check_secrets
from livectx.errors import UsageError
from livectx.shrink import jsontext

if TYPE_CHECKING:
    from livectx.definition import Connection

_ADD_CHECKS = "Save one in the Playground, or add [[checks]]."


@click.command("list")
@json_option
def list_contexts(as_json: bool) -> None:
    """List the workspace's contexts."""
    with livectx.Workspace() as ws:
        contexts, broken = ws.scan()
        connections, broken_connections = ws.connections.scan()
        contexts = list(map(ws.resolved, contexts))
    rows = list(map(_described, contexts))
    if as_json:
        print_json(rows)
    else:
        cells = [
            (row["name"], row["mode"], row["method"], ", ".join(row["variables"]), row["url"])
            for row in rows
        ]
        print_table(("NAME", "MODE", "METHOD", "VARIABLES", "URL"), cells)
        if connections:
            say(f"\nConnections: {', '.join(map(_with_environments, connections))}")
    for file in broken + broken_connections:
        warn(f"Not usable: {file}")
    for context in contexts:
        if context.problem:
            warn(f"Not usable: '{context.name}': {context.problem}")


def _with_environments(connection: "Connection") -> str:
    if not connection.environments:
        return connection.name
    return f"{connection.name} ({', '.join(connection.environments)})"


def _described(context: "livectx.Context") -> dict[str, Any]:
    from livectx.definition import inputs

    fields = {
        key: getattr(context, key) for key in ("name", "id", "mode", "method", "url", "notes")
    }
    return fields | {"variables": [item.name for item in inputs(context)]}


@click.command()
@click.argument("name", metavar="NAME|FILE.toml")
@var_option
@click.option("--args", default="{}", metavar="JSON", help="The values as a JSON object.")
@click.option("--message", default="", help="The user's question. A large result is fitted to it.")
@json_option
def call(name: str, values: dict[str, Any], args: str, message: str, as_json: bool) -> None:
    """Call a context and print the text that a model would get."""
    arguments = _arguments(args) | values
    with livectx.Workspace() as ws:
        context = ws.load(name) if _is_file(ws, name) else ws.get(name)
        check_secrets(ws, [context], ask=not as_json)
        result = ws.call(context, arguments, message=message, caller="cli")
    if as_json:
        print_json(result.as_json())
    else:
        if result.ok:
            say(result.text)
        caveats = [caveat for caveat in result.caveats if caveat not in result.notice]
        for line in filter(None, [*result.console, result.error, result.notice, *caveats]):
            warn(line)
    sys.exit(0 if result.ok else 1)


def _is_file(ws: "livectx.Workspace", name: str) -> bool:
    if not name.lower().endswith(".toml"):
        return False
    return Path(name).exists() or name not in [context.name for context in ws.contexts()]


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
            context_id = ws.calls.id_of(context) if context else None
            sys.stdout.buffer.writelines(ws.costs.log_csv(context_id, limit))
            return
        results = ws.log(context, 20 if limit is None else limit)
    if as_json:
        print_json([result.as_json() for result in results])
        return
    rows = [
        (
            f"{datetime.fromtimestamp(result.at):%Y-%m-%d %H:%M:%S}",
            f"{result.context} ({result.environment})" if result.environment else result.context,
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
        unchecked = [context.name for context in contexts if not context.checks]
        if names and unchecked:
            raise UsageError(f"'{unchecked[0]}' has no checks. {_ADD_CHECKS}")
        report = [
            {"context": file.name or file.path.name, "ok": False, "error": str(file)}
            for file in broken
        ]
        for context in contexts:
            check_secrets(ws, [context], ask=bool(context.checks) and not as_json)
            for item in ws.check(context):
                report.append(item.result.as_json() | {"ok": item.ok, "error": item.problem})
    passed = [row for row in report if row["ok"]]
    if as_json:
        print_json(report)
    else:
        for row in report:
            say(_verdict(row))
        say(f"{len(passed)} of {len(report)} checks passed.")
    if unchecked:
        warn(f"Not checked, having no checks: {', '.join(unchecked)}. {_ADD_CHECKS}")
    sys.exit(0 if len(passed) == len(report) else 1)


def _verdict(row: dict[str, Any]) -> str:
    subject = row["context"]
    if row.get("variables"):
        subject += f" {jsontext.dumps(row['variables'])}"
    return f"pass  {subject}" if row["ok"] else f"FAIL  {subject}: {row['error']}"
