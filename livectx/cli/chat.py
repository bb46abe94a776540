"""`livectx chat`."""

import sys
from typing import TYPE_CHECKING, Any

import click

import livectx
from livectx.cli.options import json_option, var_option
from livectx.cli.output import harmless, print_json, say, warn

if TYPE_CHECKING:
    from livectx.chat.run import Run
    from livectx.store.chat_records import Reply


@click.command()
@click.argument("question")
@click.option(
    "--context",
    "-c",
    "names",
    metavar="NAME",
    multiple=True,
    help="A context to turn on. Repeatable.",
)
@var_option
@click.option("--prompt", default="", help="An instruction to add after the Push data.")
@click.option("--model", metavar="PROVIDER:NAME", help="In place of the model in Settings.")
@click.option(
    "--base-url", metavar="URL", help="An OpenAI-compatible server; --model is then only the name."
)
@click.option("--replay", is_flag=True, help="Use recorded responses, and call no API.")
@click.option(
    "--allow-hosted", is_flag=True, help="Let private contexts go to a hosted model, this once."
)
@json_option
def chat(
    question: str,
    names: tuple[str, ...],
    values: dict[str, Any],
    prompt: str,
    model: str | None,
    base_url: str | None,
    replay: bool,
    allow_hosted: bool,
    as_json: bool,
) -> None:
    """Ask a model one question, with live contexts."""
    from livectx.chat import wording
    from livectx.models import embedded, providers

    with livectx.Workspace() as ws:
        choice = providers.parse_model(model, base_url, ws.chat.model)
        setup = ws.chat.setup(names, values)
        setup.prompt, setup.replay = prompt, replay
        if choice.provider == "embedded" and not embedded.installed():
            warn(
                f"{embedded.DOWNLOAD_NOTE} {embedded.TINY_NOTE} Choose another with --model, or in Settings."
            )
        attended = sys.stdin.isatty() and sys.stderr.isatty()
        run = ws.chat.send(
            ws.chat.new(setup),
            question,
            model=choice,
            audience="owner" if attended else "nobody",
            allow_hosted=allow_hosted,
        )
        try:
            _follow(run, stream=not as_json)
        finally:
            run.stop()
            run.wait(5)
    reply = run.replies[0]
    if as_json:
        print_json(_as_json(reply))
    else:
        for card in wording.cards(reply):
            details = filter(None, [card.title, card.arguments, card.state, card.facts, card.note])
            warn(f"[{card.mode}] {' · '.join(details)}")
        for line in filter(
            None, [*reply.notices, wording.no_calls(reply), reply.error or wording.footer(reply)]
        ):
            warn(line)
    sys.exit(0 if reply.state == "done" else 1)


def _follow(run: "Run", *, stream: bool) -> None:
    """Prints the answer as it arrives and a download by tenths, and puts the run's questions to the person."""
    reply, printed, tenths = run.replies[0], 0, 0
    for _ in run.changes():
        activity = run.activities.get(reply.id)
        if activity and activity.fraction and int(activity.fraction * 10) > tenths:
            tenths = int(activity.fraction * 10)
            warn(activity.text)
        if stream and (new := reply.answer[printed:]):
            say(new, end="")
            printed += len(new)
        for ask in run.asks:
            if not ask.decision.done():
                warn(f"\n{ask.detail}" if printed else ask.detail)
                ask.decide(click.confirm(harmless(ask.question), err=True))
    if printed:
        say("")


def _as_json(reply: "Reply") -> dict[str, Any]:
    from msgspec.structs import asdict

    from livectx.shrink import jsontext

    return {
        "ok": reply.state == "done",
        "answer": reply.answer,
        "error": reply.error,
        "calls": [
            call.result.as_json() | {"mode": call.mode, "variables": jsontext.loads(call.arguments)}
            for call in reply.calls
            if call.result
        ],
        "usage": asdict(reply.usage),
        "notices": reply.notices,
        "model": reply.model,
        "chat": reply.chat_id,
    }
