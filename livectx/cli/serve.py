"""`livectx mcp`, `serve` and `key`."""

import signal
from datetime import datetime

import click

import livectx
from livectx.cli.options import json_option
from livectx.cli.output import print_json, print_table, say, warn
from livectx.paths import SERVE_PORT

_names = click.argument("names", metavar="[NAME]...", nargs=-1)


@click.command()
@_names
def mcp(names: tuple[str, ...]) -> None:
    """Serve contexts to an MCP client over stdio: those named, or all that are not private."""
    with livectx.Workspace() as ws:
        contexts = [ws.exchange.for_mcp(name) for name in names]
        from livectx import background
        from livectx.serve.catalogue import Catalogue
        from livectx.serve.mcp import serve_stdio

        background.run(serve_stdio(Catalogue(ws, contexts, warn)))


@click.command()
@_names
@click.option("--port", type=click.IntRange(0, 65535), default=SERVE_PORT, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option(
    "--allow-origin",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    help="A web page that may call, or an address that this server is reached at.",
)
def serve(names: tuple[str, ...], port: int, host: str, origins: tuple[str, ...]) -> None:
    """Serve contexts over HTTP and MCP: those named, or all that are not private."""
    with livectx.Workspace() as ws:
        contexts = [ws.exchange.for_mcp(name) for name in names]
        from livectx import background
        from livectx.serve.catalogue import Catalogue, Client
        from livectx.serve.guard import checked_origin
        from livectx.serve.http import http_server, listen

        catalogue = Catalogue(ws, contexts, warn)
        server = http_server(catalogue, ws.keys, host, list(map(checked_origin, origins)))
        listener = listen(host, port)
        for ending in (signal.SIGINT, signal.SIGTERM):
            signal.signal(ending, lambda *_: setattr(server, "should_exit", True))
        served = ", ".join(tool.name for tool in background.run(catalogue.tools(Client())))
        if not ws.keys.all():
            warn("Nobody can call yet. Make a key with `livectx key add NAME`.")
        shown_host = f"[{host}]" if ":" in host else host
        warn(f"Serving {served or 'nothing'} at http://{shown_host}:{listener.getsockname()[1]}")
        background.run(server.serve([listener]))
        background.stop()


@click.group()
def key() -> None:
    """Make and withdraw the keys that clients call `livectx serve` with."""


@key.command("add")
@click.argument("name")
@click.option("--context", "contexts", metavar="NAME", multiple=True, help="By default, all.")
@click.option("--max-calls-per-day", "cap", type=click.IntRange(0, 2**53), default=0, metavar="N")
def add_key(name: str, contexts: tuple[str, ...], cap: int) -> None:
    """Make a key, and print it. It cannot be shown again."""
    with livectx.Workspace() as ws:
        say(ws.keys.add(name, contexts, cap))


@key.command("list")
@json_option
def list_keys(as_json: bool) -> None:
    """List the keys by name."""
    with livectx.Workspace() as ws:
        rows = [
            {
                "name": client.name,
                "contexts": ws.keys.context_names(client),
                "calls_today": ws.keys.calls_today(client),
                "max_calls_per_day": client.max_calls_per_day,
                "created": f"{datetime.fromtimestamp(client.created):%Y-%m-%d}",
            }
            for client in ws.keys.all()
        ]
    if as_json:
        print_json(rows)
        return
    cells = [[_cell(value) for value in row.values()] for row in rows]
    print_table(("NAME", "CONTEXTS", "CALLS TODAY", "CAP A DAY", "MADE"), cells)


def _cell(value: object) -> str:
    return ", ".join(value) or "all" if isinstance(value, list) else str(value)


@key.command("remove")
@click.argument("name")
def remove_key(name: str) -> None:
    """Withdraw a key. It stops working at once."""
    with livectx.Workspace() as ws:
        ws.keys.remove(name)
    warn(f"The key '{name}' is withdrawn.")
