"""`livectx secret`, and what other commands say of secrets before a call."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

import livectx
from livectx.cli.output import harmless, print_table, say, warn

if TYPE_CHECKING:
    from livectx.definition import Context


def check_secrets(
    ws: "livectx.Workspace", contexts: "Iterable[Context]", *, ask: bool = True
) -> None:
    """Name each file that holds a key. On a terminal, ask before a secret goes to a new origin."""
    for context in contexts:
        warning = ws.store.contexts.key_warning(context)
        if warning:
            warn(warning)
        if not (ask and sys.stdin.isatty() and sys.stderr.isatty()):
            continue
        for new in ws.secrets.new_origins(ws.resolved(context)):
            if click.confirm(harmless(f"'{context.name}': {new}\nAllow it?"), err=True):
                ws.secrets.allow(new.secret, *new.would_go_to)


@click.group()
def secret() -> None:
    """Keep the keys that definitions name as ${NAME}."""


@secret.command("set")
@click.argument("name")
@click.argument("value", required=False)
def set_secret(name: str, value: str | None) -> None:
    """Store a secret.

    Its value is asked for, or read from standard input. A VALUE given here stays in the shell's
    history.
    """
    with livectx.Workspace() as ws:
        is_replaced = ws.secrets.is_stored(name)
        if value is None and sys.stdin.isatty():
            if is_replaced:
                click.confirm(f"{name} is stored already. Replace it?", abort=True, err=True)
            value = click.prompt("Value", hide_input=True)
        elif value is None:
            value = sys.stdin.read().lstrip("\ufeff")
        ws.secrets.set(name, value or "")
        say(f"{'Replaced' if is_replaced else 'Stored'} {name}. Use it as ${{{name}}}.")
        say(f"It belongs to {ws.secrets.belongs_to(name)}.")
        if ws.secrets.sources()[name] == "environment":
            warn(f"LIVECTX_SECRET_{name} is set in the environment, and is used while it is.")


@secret.command("list")
def list_secrets() -> None:
    """List the secrets' names, who uses them, and where they may go. Values are never shown."""
    rows = []
    with livectx.Workspace() as ws:
        for use in ws.secret_uses():
            origins = ws.secrets.belongs_to(use.name) if use.source == "workspace" else ""
            rows.append((use.name, use.source or "NOT SET", ", ".join(use.used_by), origins))
    print_table(("NAME", "SOURCE", "USED BY", "BELONGS TO"), rows)


@secret.command()
@click.argument("name")
@click.argument("origins", metavar="ORIGIN...", nargs=-1, required=True)
def allow(name: str, origins: tuple[str, ...]) -> None:
    """Let a stored secret go to more origins, such as https://api.example.com."""
    with livectx.Workspace() as ws:
        ws.secrets.allow(name, *origins)
        say(f"{name} belongs to {ws.secrets.belongs_to(name)}.")


@secret.command()
@click.argument("names", metavar="[CONTEXT]...", nargs=-1)
def move(names: tuple[str, ...]) -> None:
    """Move keys out of these contexts' files, or out of all, to the secret store."""
    with livectx.Workspace() as ws:
        contexts = [ws.get(name) for name in names] or ws.contexts()
        moves = [(context.name, ws.store.contexts.move_keys(context)) for context in contexts]
        if not names:
            moves += [
                (one.name, ws.store.connections.move_keys(one)) for one in ws.connections.all()
            ]
    moves = [(name, moved) for name, moved in moves if moved]
    for name, moved in moves:
        say(f"'{name}' now holds only the name {' and '.join(moved)}.")
    if moves:
        warn("A key that was ever committed is still in git's history. Have a new one issued.")
    else:
        say("There is no key to move.")


@secret.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a secret from the workspace."""
    with livectx.Workspace() as ws:
        ws.secrets.remove(name)
    say(f"Removed {name}.")
