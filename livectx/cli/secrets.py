"""`livectx secret`."""

import sys

import click

import livectx
from livectx.cli.output import print_table, say, warn


@click.group()
def secret() -> None:
    """Keep the keys that definitions name as ${NAME}."""


@secret.command("set")
@click.argument("name")
@click.argument("value", required=False)
def set_secret(name: str, value: str | None) -> None:
    """Store a secret.

    Its value is asked for, or read from standard input. A VALUE given here stays in the shell's history.
    """
    if value is None:
        value = (
            click.prompt("Value", hide_input=True)
            if sys.stdin.isatty()
            else sys.stdin.read().lstrip("\ufeff")
        )
    with livectx.Workspace() as ws:
        ws.secrets.set(name, value or "")
        say(f"Stored {name}. Use it as ${{{name}}}.")
        if ws.secrets.sources()[name] == "environment":
            warn(f"LIVECTX_SECRET_{name} is set in the environment, and is used while it is.")


@secret.command("list")
def list_secrets() -> None:
    """List the names of the secrets, and who uses them. Values are never shown."""
    with livectx.Workspace() as ws:
        rows = [
            (use.name, use.source or "NOT SET", ", ".join(use.used_by)) for use in ws.secret_uses()
        ]
    print_table(("NAME", "SOURCE", "USED BY"), rows)


@secret.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a secret from the workspace."""
    with livectx.Workspace() as ws:
        ws.secrets.remove(name)
    say(f"Removed {name}.")
