"""The page that a demo leaves behind, for a reader who is no engineer."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import tzinfo
from html import escape
from statistics import fmean

from livectx import evals, samples
from livectx.call import privacy
from livectx.chat import Reply, export, links
from livectx.costs import bill as bills
from livectx.costs.assumptions import DAYS, Assumptions
from livectx.costs.forecast import over_a_cap
from livectx.costs.service import Costs
from livectx.definition import Context
from livectx.definition.demo import Demo
from livectx.definition.model import name_key
from livectx.demos import plain
from livectx.language import N_, Language
from livectx.models import Model
from livectx.shrink.tokens import count_tokens
from livectx.units import Money

_BILL_ROWS = {
    N_("The AI reads the sources' data"): (bills.DATA,),
    N_("The AI reads questions, instructions and earlier messages"): (
        bills.PROMPTS,
        bills.SCHEMAS,
        bills.HISTORY,
        bills.QUESTIONS,
    ),
    N_("The AI writes answers"): (bills.ANSWERS,),
    N_("The sources' own fees"): (bills.FEES,),
}


@dataclass(frozen=True)
class Report:
    """Each public method gives HTML."""

    demo: Demo
    contexts: list[Context]
    model: Model
    turns: list[list[Reply]]
    zone: tzinfo | None

    @property
    def _language(self) -> Language:
        return Language(self.demo.language)

    def page(self, sections: list[str]) -> str:
        _ = self._language.gettext
        subtitle = _("Demo report, {when}").format(when=self._moment(time.time()))
        return export.page(self.demo.name, subtitle, "\n".join(sections), self.demo.language)

    def answers(self, *, data: bool) -> str:
        _ = self._language.gettext
        models = _names(reply.model for replies in self.turns for reply in replies)
        intro = _("Answered by the AI model {model}.").format(model=models)
        pieces = [_heading(_("Questions and answers")), _paragraph(intro)]
        by_environment = [context for context in self.contexts if context.environment]
        if by_environment:
            note = _("These sources' data is from the “{environment}” environment: {sources}.")
            sources = _names(context.name for context in by_environment)
            environment = by_environment[0].environment
            pieces.append(_paragraph(note.format(environment=environment, sources=sources)))
        writer = plain.Writer(self._language, self.zone, None if data else 0)
        known = links.in_sources(self.turns)
        for replies in self.turns:
            columns = [writer.reply(reply, known) for reply in replies]
            pieces.append(export.turn(replies[0].question, columns))
        return "".join(pieces)

    def score(self, suites: evals.Evals, environment: str) -> str:
        _, number = self._language.gettext, self._language.number
        heading = _heading(_("Accuracy"))
        runs = self._eval_runs(suites, environment)
        if not runs:
            return heading + _paragraph(_("Accuracy has not been measured for these sources."))
        suite, run = max(runs, key=lambda pair: pair[1].started)
        score = run.score(model=self.model.label if self.model.label in run.models else "")
        headline = _("{passed} of {total} passed").format(
            passed=number(score.passed), total=number(score.total)
        )
        facts = [
            (_("Test"), run.suite),
            (_("AI model"), score.model),
            (_("Test questions"), number(len(run.cases))),
            (_("Sources tested"), _names(suite.contexts)),
            (_("Tested on"), self._moment(run.started)),
        ]
        notes = []
        if run.repeat > 1:
            notes.append(_("Each question was asked {count} times.").format(count=run.repeat))
        if score.errors:
            unasked = _("Tries that could not be made, and count as not passed: {count}.")
            notes.append(unasked.format(count=number(score.errors)))
        if score.model != self.model.label:
            notes.append(_("The test used a different AI model from the demo's."))
        if suite.system.strip() != self.demo.system.strip():
            notes.append(_("The test gave the AI different instructions from the demo's."))
        if any(case.model_written for case in run.cases):
            notes.append(_("Some test questions were written by an AI."))
        if any(outcome.judged_by for outcome in score.cases):
            notes.append(_("Some answers were graded by an AI."))
        return heading + _paragraph(headline, "headline") + _table(facts) + _bullets(notes)

    def bill(self, costs: Costs, messages_per_day: float) -> str:
        _ = self._language.gettext
        bill = costs.bill(self._assumptions(messages_per_day), contexts=self.contexts)
        money = costs.money
        rows = [
            (_(label), self._amount([line for line in bill.lines if line.part in parts], money))
            for label, parts in _BILL_ROWS.items()
        ]
        return "".join(
            [
                _heading(_("Estimated monthly cost")),
                _paragraph(self._amount(bill.lines, money), "headline"),
                _table(rows),
                _paragraph(_("This assumes:")),
                _bullets(self._bill_notes(bill, money)),
            ]
        )

    def data_flow(self) -> str:
        _ = self._language.gettext
        where = self.model.destination()
        rows = []
        for context in self.contexts:
            host = privacy.host(context)
            origin = _("made-up sample data") if host == samples.HOST else host
            if context.local_only and where.hosted:
                origin = _("{origin} (never sent to this AI model)").format(origin=origin)
            rows.append((context.name, origin))
        steps = [
            _("Data is fetched from the sources above, which receive the search terms."),
            _("The AI model {model} reads the questions and that data.").format(
                model=self.model.label
            ),
            plain.destination(where, self._language),
            _("Conversations and their data are stored on the computer that serves this demo."),
        ]
        return _heading(_("Where data goes")) + _table(rows) + _bullets(steps)

    def _eval_runs(
        self, suites: evals.Evals, environment: str
    ) -> list[tuple[evals.Suite, evals.Report]]:
        """The whole runs, with a verdict, of the suites that test any of the demo's contexts."""
        names = {name_key(name) for one in self.contexts for name in (one.name, one.id)}
        runs = []
        for suite in suites.scan()[0]:
            if names.isdisjoint(map(name_key, suite.contexts)):
                continue
            for run in suites.reports(suite):
                has_verdict = any(outcome.stage != "error" for outcome in run.outcomes)
                if run.state == "done" and has_verdict and run.environment == environment:
                    runs.append((suite, run))
        return runs

    def _assumptions(self, messages_per_day: float) -> Assumptions:
        """Messages like those of the report. The log's chats had other contexts on."""
        replies = [turn[-1] for turn in self.turns if turn[-1].state == "done"]
        system_tokens = count_tokens(self.demo.system)
        usual = Assumptions(messages_per_day, use_chats=False)
        if not replies:
            return replace(usual, question_tokens=usual.question_tokens + system_tokens)
        pulled = [context for context in self.contexts if context.mode == "pull"]
        calls = [call for reply in replies for call in reply.calls]
        pulls = [call for call in calls if call.mode == "pull" and not call.code]
        rate = len(pulls) / len(replies) / len(pulled) if pulled else 0
        return replace(
            usual,
            pull_rate=rate or usual.pull_rate,
            question_tokens=system_tokens + fmean(count_tokens(one.question) for one in replies),
            answer_tokens=fmean(one.usage.output_tokens for one in replies),
        )

    def _bill_notes(self, bill: bills.Bill, money: Money) -> list[str]:
        _, number = self._language.gettext, self._language.number
        assumed = bill.assumed
        volume = _("{count} questions a day for {days} days, {length} to a conversation.").format(
            count=number(assumed.messages_per_day),
            days=DAYS,
            length=number(assumed.messages_per_conversation),
        )
        notes = [volume]
        if any(turn[-1].state == "done" for turn in self.turns):
            notes.append(_("Questions and answers are as long as those above."))
        modes = {
            "push": _("Fetched for every question: {sources}."),
            "pull": _("Each looked up {count} times in 100 questions: {sources}."),
        }
        for mode, note in modes.items():
            sources = _names(context.name for context in self.contexts if context.mode == mode)
            if sources:
                count = number(round(assumed.pull_rate * 100))
                notes.append(note.format(sources=sources, count=count))
        if bill.prices.input is None or bill.prices.output is None:
            price = _("The price of {model} is unknown, and is not in the total.")
        elif bill.prices.input or bill.prices.output:
            price = _("{model} is paid for by use, at today's price and with no discount.")
        else:
            price = _("{model} has no fee. The computer that runs it is not counted.")
        notes.append(price.format(model=self.model.label))
        unsized = _names(line.context for line in bill.lines if line.each is None)
        if unsized:
            note = _("Not in the total, as their size is unknown: {sources}.")
            notes.append(note.format(sources=unsized))
        by_name = {context.name: context for context in self.contexts}
        fees = [line for line in bill.lines if line.part == bills.FEES]
        over = over_a_cap([(by_name[line.context], line.amount or 0) for line in fees])
        if over:
            note = _("The usage limit would have to be raised for: {sources}.")
            notes.append(note.format(sources=_names(context.name for context in over)))
        if money.currency != "USD":
            note = _("One US dollar is {rate} {currency}.")
            notes.append(note.format(rate=number(money.rate), currency=money.currency))
        return notes

    def _amount(self, lines: list[bills.Line], money: Money) -> str:
        _ = self._language.gettext
        costs = [line.cost for line in lines]
        known = sum(cost or 0 for cost in costs)
        written = self._language.money(known, money)
        if None not in costs:
            return written
        return _("{amount}, and an unknown part").format(amount=written) if known else _("Unknown")

    def _moment(self, at: float) -> str:
        return self._language.moment(at, self.zone)


def _names(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def _paragraph(text: str, classes: str = "") -> str:
    return f'<p class="{classes}">{escape(text)}</p>'


def _bullets(items: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(item)}</li>" for item in items) + "</ul>"


def _table(rows: list[tuple[str, str]]) -> str:
    lines = [f"<tr><td>{escape(name)}</td><td>{escape(value)}</td></tr>" for name, value in rows]
    return f"<table>{''.join(lines)}</table>"
