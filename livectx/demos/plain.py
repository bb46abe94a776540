"""A reply as an audience reads it: in its language, with no token counts and no raw errors."""

from dataclasses import dataclass
from datetime import tzinfo
from html import escape

from livectx.chat import Call, Reply, failures, markup
from livectx.chat.links import Links
from livectx.chat.markup import div, folded, span
from livectx.definition.values import as_text
from livectx.language import N_, Language
from livectx.models import Destination
from livectx.shrink import jsontext
from livectx.store.chat_records import NoticeKind

_TERMS_SHOWN = 200
_HEADINGS = {"without": N_("The AI alone"), "main": N_("With the data")}
_STATES = {
    "ok": ("live", N_("Live")),
    "cached": ("cached", N_("Recent")),
    "replayed": ("replayed", N_("Recorded")),
    "failed": ("failed", N_("Unavailable")),
    "refused": ("refused", N_("Not used")),
}
_NOTICES: dict[NoticeKind, str] = {
    "withheld": N_("A source was left out, because its data may not go to this AI model."),
    "forgotten": N_("The AI did not see some of the earlier conversation."),
    "unfinished": N_("The answer was cut off before its end."),
}


def terms(call: Call) -> str:
    """What was looked up. The variables' names are for engineers."""
    values = [as_text(value) for value in call.variables.values() if value not in (None, "")]
    return ", ".join(values)[:_TERMS_SHOWN]


@dataclass(frozen=True)
class Writer:
    """Writes HTML."""

    language: Language
    zone: tzinfo | None
    data_limit: int | None
    """The most characters to show of a source's data or of an error. With 0, nothing opens."""

    def reply(self, reply: Reply, links: Links) -> str:
        _ = self.language.gettext
        pieces = []
        if reply.heading and reply.lane in _HEADINGS:
            pieces.append(div("lc-heading", _(_HEADINGS[reply.lane])))
        pieces.append(markup.answer(reply.answer, links))
        sources = [self._source(call, running=False) for call in reply.earlier_actions]
        sources += [self._source(call, running=reply.state == "running") for call in reply.calls]
        if sources:
            pieces.append(f'<div class="lc-cards">{"".join(sources)}</div>')
        for kind, notice in _NOTICES.items():
            if kind in reply.notice_kinds:
                pieces.append(div("lc-notice lc-warning", _(notice)))
        if reply.retry_failure:
            kept = _("No new answer came, so the earlier one stays.")
            pieces.append(self.problem(kept, reply.retry_failure))
        if reply.error:
            said = failures.sentence(reply.failure, self.language)
            pieces.append(self.problem(said, reply.error))
        pieces.append(div("lc-quiet", self._remark(reply)))
        return f'<div class="lc lc-reply" data-state="{reply.state}">{"".join(pieces)}</div>'

    def problem(self, sentence: str, error: str) -> str:
        """A sentence that opens to the error's own words."""
        details = self._details(error)
        return folded(escape(sentence) + self._more(details, "lc-facts"), details, "lc-failed")

    def _remark(self, reply: Reply) -> str:
        _ = self.language.gettext
        if reply.state == "stopped":
            return _("Stopped.")
        if reply.calls or reply.state != "done":
            return ""
        if reply.provenance:
            return _("No source was consulted again. This rests on the conversation so far.")
        return _("No source was consulted. This is the AI's own answer.")

    def _source(self, call: Call, *, running: bool) -> str:
        _ = self.language.gettext
        result = call.result
        when = details = ""
        if result is None:
            tone, state = "waiting", _("In progress") if running else _("Stopped")
        else:
            tone, state = _STATES[result.outcome]
            state = _(state)
            details = self._details(result.error or result.text)
        if result and result.ok and call.code:
            tone, state = "computed", _("Calculated")
        elif result and result.ok:
            when = self.language.moment(call.fetched or result.at, self.zone)
        summary = [
            span("lc-quiet", _("Source")),
            f"<b>{escape(call.context)}</b>",
            span("lc-quiet", terms(call)),
            f'<span class="lc-facts lc-quiet">{escape(when)}</span>',
            span(f"lc-tag lc-{tone}", state),
            self._more(details),
            span("lc-note", " ".join(self._notes(call, running=running))),
        ]
        return folded("".join(summary), details)

    def _notes(self, call: Call, *, running: bool) -> list[str]:
        """What changes the meaning of the answer."""
        _ = self.language.gettext
        result = call.result
        notes = []
        if result and not result.ok and call.code:
            notes.append(_("The calculation did not work."))
        elif result and not result.ok:
            notes.append(failures.sentence(call.failure, self.language))
        is_unsettled = not result.ok if result else not running
        if call.acted and is_unsettled:
            notes.append(_("The request may have been carried out all the same."))
        if not result or not result.ok:
            return notes
        if call.substitute:
            notes.append(_("This was recorded for other search terms, and may not fit."))
        elif result.replayed:
            notes.append(_("This is recorded data, not live."))
        if result.truncated:
            notes.append(_("There was a lot of data, so the AI read part of it."))
        caveats_on_age = 0 if call.fetched is None else 1
        if len(result.caveats) > caveats_on_age:
            notes.append(_("The data may be incomplete."))
        return notes

    def _details(self, text: str) -> str:
        if self.data_limit == 0 or not text:
            return ""
        shown = text[: self.data_limit]
        if shown != text:
            shown += "…"
        elif jsontext.starts_as_json(text):
            shown = jsontext.pretty(text)
        return f"<pre>{escape(shown)}</pre>"

    def _more(self, details: str, classes: str = "") -> str:
        _ = self.language.gettext
        return span(f"lc-more lc-quiet {classes}", _("Details")) if details else ""


def destination(where: Destination, language: Language) -> str:
    """Where the questions and the sources' data go, in a sentence."""
    _ = language.gettext
    sentences = {
        "machine": _("The AI model runs on the computer that serves this demo."),
        "network": _("The AI model runs inside the organisation's network, at {server}."),
        "hosted": _("Questions and data go to an outside AI service, by way of {server}."),
        "unconfirmed": _("Questions and data go to {server}, which may pass them on."),
    }
    return sentences[where.place].format(server=where.name)
