"""The `livectx` command. Each imports what it needs when it runs, so that all start quickly."""

import atexit
import gc
import io
import os
import sys
from typing import NoReturn

import click

from livectx.cli import calls, chat, costs, dashboard, evals, exchange, secrets, serve
from livectx.cli.options import env_option
from livectx.cli.output import print_json, warn
from livectx.errors import LivectxError, UsageError

app = dashboard.dashboard
for _command in (
    *(calls.list_contexts, calls.call, chat.chat, calls.log, calls.check, secrets.secret),
    *(exchange.import_contexts, exchange.export, serve.mcp, serve.serve, serve.key),
    costs.costs,
    evals.evaluate,
):
    app.add_command(_command)
    if _command.name in ("call", "chat", "check", "eval", "export", "mcp", "serve"):
        env_option(_command)
env_option(app)

# With --json, a failure has the fields of that command's usual value.
_EMPTY_FIELDS: dict[str, dict[str, object]] = {
    "call": {"text": "", "status": None, "cached": False, "truncated": False}
    | dict.fromkeys(("raw_bytes", "raw_tokens", "tokens", "ms", "requests", "cost"), 0),
    "chat": {"answer": "", "calls": [], "usage": None},
    "import": {"imported": [], "skipped": []},
}


def main() -> NoReturn:
    atexit.register(gc.freeze)  # spares the collector a last pass over every module
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    try:
        status = app.main(prog_name="livectx", standalone_mode=False, windows_expand_args=False)
        sys.exit(status or 0)
    except click.Abort:
        sys.exit(130)
    except click.ClickException as error:
        _fail(f"{error.format_message()} See `livectx --help`.", 2)
    except LivectxError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        _fail("There was not enough memory.", 1)
    except Exception as error:
        if os.environ.get("LIVECTX_DEBUG"):
            raise
        # A foreign message could hold a secret.
        _fail(
            f"livectx met an unexpected {type(error).__name__}. Set LIVECTX_DEBUG=1 to see where.",
            1,
        )


def _fail(message: str, status: int) -> NoReturn:
    if "--json" in sys.argv:
        print_json({"ok": False, "error": message} | _EMPTY_FIELDS.get(sys.argv[1], {}))
    else:
        warn(message)
    sys.exit(status)
