"""`livectx import` and `export`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import livectx
from livectx.cli.options import json_option
from livectx.cli.output import harmless, print_json, print_table, say, warn
from livectx.errors import ConflictError, UsageError

if TYPE_CHECKING:
    from livectx.definition import Connection
    from livectx.exchange.offer import Item, Offer

_FORMS = ("file", "curl", "python", "openai", "anthropic", "mcp", "msty")


@click.command("import")
@click.argument("source", metavar="FILE|URL|-")
@click.argument("more", metavar="", nargs=-1)  # the further ids of --operation
@click.option("--name", help="The name of the one context that is imported.")
@click.option("--all", "everything", is_flag=True, help="Every operation of an OpenAPI document.")
@click.option(
    "--operation", metavar="ID...", multiple=True, help="These operations, by id or as 'GET /path'."
)
@click.option(
    "--base-url", default="", metavar="URL", help="Where the API of an OpenAPI document is."
)
@click.option("--replace", is_flag=True, help="Overwrite definitions of the same names.")
@click.option(
    "--allow-secrets", is_flag=True, help="Let it use secrets that you hold, without asking."
)
@json_option
def import_contexts(
    source: str,
    more: tuple[str, ...],
    name: str | None,
    everything: bool,
    operation: tuple[str, ...],
    base_url: str,
    replace: bool,
    allow_secrets: bool,
    as_json: bool,
) -> None:
    """Import a curl command, an OpenAPI document, livectx files or gallery:ID."""
    if more and not operation:
        raise UsageError(
            "Import one file, folder or URL at a time. "
            "Give a curl command in a file, or on standard input."
        )
    if everything and operation:
        raise UsageError("Choose --all or --operation, not both.")
    can_ask = source != "-" and not as_json and sys.stdin.isatty()
    with livectx.Workspace(samples=False) as ws:
        offer = _offer(ws, source, base_url)
        if offer.needs_base_url and not offer.contexts and can_ask:
            base_url = click.prompt("The document does not say where its API is. Base URL")
            offer = _offer(ws, source, base_url)
        if offer.kind == "openapi" and not (everything or operation):
            return _list(offer, as_json)
        items = offer.pick([*operation, *more]) if operation else offer.items
        contexts = [item.context for item in items if item.context]
        skipped = [item for item in items if not item.context]
        if not contexts or (skipped and operation):
            return _refuse(_why_not(offer, skipped), _reasons(skipped), as_json)
        if name is not None:
            if len(contexts) > 1:
                raise UsageError(
                    f"--name names one context, and {len(contexts)} would be imported."
                )
            contexts = [ws.exchange.renamed(contexts[0], name)]
        contexts, connections = ws.exchange.bundle(offer, contexts)
        review = ws.exchange.review(contexts, connections)
        names_clash = bool(review.taken) and not replace
        if review.exposures and can_ask and not allow_secrets and not names_clash:
            uses = "".join(f"  {exposure}\n" for exposure in review.exposures)
            question = f"This uses secrets that you already hold:\n{uses}Import it?"
            allow_secrets = click.confirm(harmless(question), err=True)
        try:
            saved = ws.exchange.add(
                contexts, connections, overwrite=replace, allow_secrets=allow_secrets
            )
        except UsageError as error:
            stopped = review.taken if names_clash else [context.name for context in contexts]
            reason = str(error)
            if names_clash:
                reason += " Overwrite with --replace, or give a context another name with --name."
            elif review.exposures and not allow_secrets:
                reason += " If that is what you want, add --allow-secrets."
            return _refuse(reason, [{"name": name, "reason": reason} for name in stopped], as_json)
        notices = list(dict.fromkeys(notice for item in items for notice in item.notices))
        notices += map(_about, connections)
        if any(one.pasted for one in contexts) or any(one.pasted for one in connections):
            notices.append(
                "The keys that it held are now in the secret store: see `livectx secret list`."
            )
        missing = ws.exchange.review(saved).missing
    notices += [
        f"Enter the secret {secret} with `livectx secret set {secret}`." for secret in missing
    ]
    return _report([context.name for context in saved], skipped, notices, as_json)


def _about(connection: "Connection") -> str:
    text = f"The address is in the connection '{connection.name}'."
    if connection.environments:
        text += f" Its environments, for --env, are: {', '.join(connection.environments)}."
    return text


def _offer(ws: "livectx.Workspace", source: str, base_url: str) -> "Offer":
    from livectx.exchange.sources import read_stream

    if source == "-":
        return ws.exchange.read(read_stream(sys.stdin.buffer), base_url=base_url)
    if source.lstrip().startswith("curl ") and "//" in source:
        # Taken for a file's name, it would be repeated in an error, with any key in it.
        return ws.exchange.read(source)
    return ws.exchange.open(source, base_url=base_url)


def _reasons(items: "list[Item]") -> list[dict[str, str]]:
    return [
        {"name": item.name, "reason": item.reason, "id": item.id, "route": item.route}
        for item in items
    ]


def _why_not(offer: "Offer", skipped: "list[Item]") -> str:
    if offer.needs_base_url and not offer.contexts:
        return "The document does not say where its API is. Give the address with --base-url."
    if len(skipped) == 1:
        return f"{skipped[0].route}: {skipped[0].reason}".removeprefix(": ")
    reasons = [f"{item.route or item.name}: {item.reason}" for item in skipped]
    return "\n".join(["Nothing was imported.", *reasons])


def _refuse(error: str, skipped: list[dict[str, str]], as_json: bool) -> None:
    if not as_json:
        raise UsageError(error)
    print_json({"ok": False, "error": error, "imported": [], "skipped": skipped})
    sys.exit(2)


def _report(names: list[str], skipped: "list[Item]", notices: list[str], as_json: bool) -> None:
    if as_json:
        print_json(
            {"ok": True, "imported": names, "skipped": _reasons(skipped), "notices": notices}
        )
        return
    for name in names:
        say(f"Imported '{name}'.")
    for item in skipped:
        warn(f"Skipped {item.route or item.name}: {item.reason}")
    for notice in notices:
        warn(notice)


def _list(offer: "Offer", as_json: bool) -> None:
    usable = [item for item in offer.items if item.context]
    if as_json:
        rows: list[dict[str, Any]] = [
            {"id": item.id, "route": item.route, "name": item.name} for item in usable
        ]
        print_json(
            {"ok": True, "imported": [], "skipped": _reasons(offer.skipped), "operations": rows}
        )
        return
    cells = [
        (item.id, item.route, item.name if item.context else f"Skipped: {item.reason}")
        for item in offer.items
    ]
    print_table(("ID", "OPERATION", "NAME"), cells)
    address = " Give the API's address with --base-url." if offer.needs_base_url else ""
    warn(
        "Nothing is imported yet. Choose with --operation ID..., "
        f"or take all {len(usable)} with --all.{address}"
    )


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--as",
    "form",
    type=click.Choice(_FORMS),
    default="file",
    help="A livectx file, or something to paste.",
)
@click.option(
    "--to",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Write a file for each context there.",
)
@click.option("--replace", is_flag=True, help="Overwrite files in that folder.")
def export(names: tuple[str, ...], form: str, to: Path | None, replace: bool) -> None:
    """Print contexts as a livectx file, with the names of secrets and never their values."""
    if to and form != "file":
        raise UsageError("--to writes livectx files, so it does not go with --as.")
    with livectx.Workspace() as ws:
        exchange = ws.exchange
        for name in names:
            warning = exchange.key_warning(name)
            if warning:
                warn(warning)
        if to:
            try:
                paths = exchange.export_to(to, names, overwrite=replace)
            except ConflictError as error:
                raise ConflictError(f"{error} Overwrite with --replace.") from None
            for path in paths:
                say(f"Wrote {path}")
        elif form == "file":
            say(exchange.export(names), end="")
        elif form == "mcp":
            say(exchange.as_mcp_config(names))
        elif form == "msty":
            say("\n\n\n".join(str(exchange.as_msty(name)) for name in names))
        elif form == "curl":
            say("\n\n".join(map(exchange.as_curl, names)))
        elif form == "python":
            say("\n\n".join(map(exchange.as_python, names)))
        else:
            say(exchange.as_schema(names, "openai" if form == "openai" else "anthropic"))
