"""`livectx` with no command: the dashboard."""

import os

import click

import livectx
from livectx.errors import UsageError


@click.group(invoke_without_command=True)
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    metavar="N",
    help="By default the first free one from 8501.",
)
@click.option("--host", default="127.0.0.1", help="Any but loopback needs LIVECTX_PASSWORD.")
@click.option("--chat-only", is_flag=True, help="Serve the Chat page alone, with every context.")
@click.option("--demo", "demo_name", metavar="NAME", help="Serve this demo alone, for an audience.")
@click.version_option(package_name="livectx")
@click.pass_context
def dashboard(
    context: click.Context, port: int | None, host: str, chat_only: bool, demo_name: str | None
) -> None:
    """Build, test, demo and cost live contexts. With no command, this opens the dashboard."""
    if context.invoked_subcommand:
        return
    from livectx.network import is_loopback_only
    from livectx.ui.launch import launch

    if not is_loopback_only(host) and not os.environ.get("LIVECTX_PASSWORD"):
        raise UsageError(f"Others could reach the dashboard on {host}. Set LIVECTX_PASSWORD first.")
    demo = None
    if demo_name is not None:
        with livectx.Workspace() as ws:
            demo = ws.demos.get(demo_name)
            ws.demos.setup(demo)  # a fault is told here, and not to the audience
    launch(host, port, chat_only=chat_only, demo=demo)
