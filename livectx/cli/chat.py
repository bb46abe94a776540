"""`livectx chat`."""

import sys
from typing import TYPE_CHECKING, Any

import click

import livectx
from livectx.cli.options import json_option, var_option
from livectx.cli.output import harmless, print_json, say, warn
from livectx.cli.secrets import check_secrets

if TYPE_CHECKING:
    from livectx.chat import Reply, Run
    from livectx.units import Money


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
@click.option("--system", default="", help="The system prompt.")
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
    system: str,
    prompt: str,
    model: str | None,
    base_url: str | None,
    replay: bool,
    allow_hosted: bool,
    as_json: bool,
) -> None:
    """Ask a model one question, with live contexts."""
    from livectx import background

    with livectx.Workspace() as ws:
        chosen = ws.models.get(ws.models.parse(model, base_url))
        setup = ws.chat.setup(names, values)
        setup.system = system
        setup.prompt = prompt
        setup.replay = replay
        check_secrets(ws, ws.chat.contexts(setup), ask=not as_json)
        if chosen.download_note:
            advice = "Choose another with --model, or in Settings."
            warn(" ".join(filter(None, [chosen.download_note, chosen.caution, advice])))
        attended = sys.stdin.isatty() and sys.stderr.isatty()
        run = ws.chat.send(
            ws.chat.new(setup),
            question,
            model=chosen.choice,
            audience="owner" if attended else "nobody",
            allow_hosted=allow_hosted,
        )
        try:
            with background.stopping_on_sigterm():
                _follow(run, stream=not as_json)
        finally:
            run.stop()
            run.wait(5)
        reply = run.replies[0]
        if as_json:
            print_json(_as_json(reply))
        else:
            _report(reply, ws.costs.money)
    sys.exit(0 if reply.state == "done" else 1)


def _follow(run: "Run", *, stream: bool) -> None:
    """Print the answer as it arrives and a download by tenths, and ask what the run asks."""
    printed = ""
    tenths = 0
    for _ in run.changes():
        reply = run.replies[0]
        activity = run.activities.get(reply.id)
        if activity and activity.fraction and int(activity.fraction * 10) > tenths:
            tenths = int(activity.fraction * 10)
            warn(activity.text)
        if stream and reply.answer != printed:
            if not reply.answer.startswith(printed):  # what was printed has been withdrawn
                say("")
            say(reply.answer.removeprefix(printed), end="")
            printed = reply.answer
        for ask in run.asks:
            if not ask.decision.done():
                warn(f"\n{ask.detail}" if printed else ask.detail)
                ask.decide(click.confirm(harmless(ask.question), err=True))
    if printed:
        say("")


def _report(reply: "Reply", money: "Money") -> None:
    from livectx.chat import wording

    for card in wording.cards(reply, money):
        details = filter(None, [card.title, card.arguments, card.state, card.facts, card.note])
        warn(f"[{card.mode}] {' · '.join(details)}")
    lines = [*reply.notices, wording.remark(reply), reply.error or wording.footer(reply, money)]
    for line in filter(None, lines):
        warn(line)


def _as_json(reply: "Reply") -> dict[str, Any]:
    from msgspec.structs import asdict

    return {
        "ok": reply.state == "done",
        "answer": reply.answer,
        "error": reply.error,
        "calls": [call.as_json() for call in reply.calls if call.result],
        "usage": asdict(reply.usage),
        "notices": reply.notices,
        "model": reply.model,
        "chat": reply.chat_id,
    }
