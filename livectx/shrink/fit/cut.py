"""Cutting a result to a number of tokens, and telling the model and the person what was left out."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from livectx.shrink import jsontext
from livectx.shrink.compact import compact
from livectx.shrink.fit.outcome import Fitted
from livectx.shrink.fit.question import Question
from livectx.shrink.prune import Pruner
from livectx.shrink.tokens import count_tokens, first_tokens

NOTICE_KEY = "_truncated"
_LOSSES_NAMED = 3
_FULL = 0.98
_TRIES = 16


def fit(
    text: str,
    max_tokens: int,
    *,
    is_json: bool,
    question: Question | None = None,
    handle: str = "",
    compacted: bool = False,
    tokens: int | None = None,
    note: str = "",
    partial: bool = False,
    plain: bool = False,
) -> Fitted:
    """`text` in at most `max_tokens` tokens (0: no limit), a notice of any cut included.

    With `is_json`, `text` is an object or array, and stays valid JSON; with `compacted` too, the
    result is its compact form. `tokens` is the count of `text`, if known. `note` is a sentence about
    something that is already missing from `text`, and reaches the model in the same notice.
    """
    compacted = compacted and is_json
    tokens = count_tokens(text) if tokens is None else tokens
    if not note and not compacted and (not max_tokens or tokens <= max_tokens):
        return Fitted(text, tokens)
    if not is_json:
        return _fit_text(text, max_tokens, tokens, note)

    value = jsontext.loads(text)
    write = compact if compacted else jsontext.dumps

    def whole() -> Fitted | None:
        result = write(_with_notice(value, note, compacted) if note else value)
        count = count_tokens(result)
        return (
            Fitted(result, count, bool(note), note)
            if not max_tokens or count <= max_tokens
            else None
        )

    def cut(room: int, brief: bool) -> Fitted:
        pruned = Pruner(value, room)
        if not pruned.losses and (
            found := whole()
        ):  # it was only spaces or repetition that did not fit
            return found
        notice = _sentence(pruned.losses, max_tokens, note)
        result = write(_with_notice(pruned.value, _brief(note) if brief else notice, compacted))
        return Fitted(result, count_tokens(result), True, notice)

    likely = not max_tokens or tokens <= max_tokens * (4 if compacted else 1)
    if likely and (found := whole()):
        return found
    guess = len(text) * max_tokens // tokens
    best, room = _search(lambda room: cut(room, max_tokens < 100), guess, len(text), max_tokens)
    if not likely and room * 2 > len(text):
        best = whole() or best
    best = best or _search(lambda room: cut(room, True), guess, len(text), max_tokens)[0]
    return best or _least(value, max_tokens, note)


def _search(
    cut: Callable[[int], Fitted], room: int, most: int, max_tokens: int
) -> tuple[Fitted | None, int]:
    """The fullest cut that fits, and its room. Each try costs about the size of the result, not of the input."""
    best, low, high = None, -1, most
    for attempt in range(_TRIES):
        room = min(max(room, low + 1), high - 1)
        found = cut(room)
        if found.tokens <= max_tokens:
            best, low = found, room
        else:
            high = room
        if (
            not found.truncated
            or high - low <= max(1, low // 100)
            or (best and best.tokens >= max_tokens * _FULL)
        ):
            break
        room = int(room * max_tokens * 0.995 / found.tokens) + 1
        if attempt >= 2:
            room = min(max(low, 8) * 4, (low + high) // 2) if best else high // 3
    return best, low


def _with_notice(value: Any, notice: str | bool, compacted: bool) -> Any:
    if isinstance(value, list):
        return {"items": value, NOTICE_KEY: notice} if compacted else [*value, {NOTICE_KEY: notice}]
    key = NOTICE_KEY
    while key in value:
        key = "_" + key
    return {**value, key: notice}


def _least(value: Any, max_tokens: int, note: str) -> Fitted:
    """For a limit that has no room for any data."""
    empty = type(value)()
    text = jsontext.dumps(_with_notice(empty, True, False))
    if count_tokens(text) > max_tokens:
        text = jsontext.dumps(empty)
    return Fitted(text, count_tokens(text), True, _sentence(["none of the data"], max_tokens, note))


def _sentence(losses: list[str], max_tokens: int, note: str) -> str:
    kept = "; ".join(losses[:_LOSSES_NAMED]) or "part of the data"
    if len(losses) > _LOSSES_NAMED:
        kept += f"; {len(losses) - _LOSSES_NAMED:,} more cut"
    return f"Cut to fit {max_tokens:,} tokens: kept {kept}. {note}".rstrip()


def _brief(note: str) -> str:
    return f"Cut to fit. {note}".rstrip()


def _fit_text(text: str, max_tokens: int, tokens: int, note: str) -> Fitted:
    if not max_tokens or tokens <= max_tokens:
        noted = f"{text}\n[{note}]"
        count = count_tokens(noted)
        if not max_tokens or count <= max_tokens:
            return Fitted(noted, count, True, note)
    start = text[: max_tokens * 128]  # no token is longer
    for form in ("\n[{notice}]", "\n[{brief}]", "\n[cut]", "…"):
        room = max_tokens
        while room >= (max_tokens // 2 if "notice" in form else 0):
            kept = first_tokens(start, room)
            line_end = kept.rfind("\n")
            kept = kept[:line_end] if line_end > len(kept) * 0.9 else kept
            notice = _sentence(
                [f"the first {len(kept):,} of {len(text):,} characters"], max_tokens, note
            )
            result = Fitted(kept + form.format(notice=notice, brief=_brief(note)), 0, True, notice)
            count = count_tokens(result.text)
            if count <= max_tokens:
                return replace(result, tokens=count)
            start, room = kept, room - (count - max_tokens)
        start = text[: max_tokens * 128]
    return Fitted("", 0, True, _sentence(["none of the text"], max_tokens, note))
