"""The one fitting step: a result, in a number of tokens, for a question."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from livectx.shrink.fit import notice
from livectx.shrink.fit.documents import Cut, JsonDocument, TextDocument
from livectx.shrink.fit.finder import Finder
from livectx.shrink.fit.forms import Form, json_form, text_form, write_json, write_text
from livectx.shrink.fit.match import FEW
from livectx.shrink.fit.outcome import Fitted, Kept
from livectx.shrink.fit.question import Question
from livectx.shrink.fit.selection import Selection
from livectx.shrink.tokens import count_tokens, first_tokens, well_formed

_FULL = 0.97
_TRIES = 12
_MOST_SAVED_BY_MINIFYING = 8
_MOST_SAVED_BY_COMPACT = 30
_LEAST_FOR_NOTICE = 100
_LONGEST_TOKEN = 128


@dataclass(frozen=True)
class _Attempt:
    cut: Cut
    text: str
    tokens: int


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
    """`text` in at most `max_tokens` tokens (0: no limit), with a notice of any cut.

    A text that is too long keeps the records that `question` is about, and its notice has exact
    figures over all records. The same arguments always give the same result.

    - `is_json`: `text` is an object or an array, and stays valid JSON.
    - `handle`: the name under which `query_result` has the whole text, if that tool is on offer.
    - `compacted`: JSON is written in its compact form.
    - `tokens`: the count of `text`, if it is known.
    - `note`: a sentence on something that is already missing from `text`, for the notice.
    - `partial`: the API has records that `text` lacks, so that figures must say what they cover.
    - `plain`: the reader is a small model, which gets only what the question surely asks for.
    """
    compacted = compacted and is_json
    tokens = count_tokens(text) if tokens is None else tokens
    limit = max_tokens or float("inf")
    if not note and not compacted and tokens <= limit:
        return Fitted(text, tokens)
    form = json_form(text, compacted) if is_json else text_form(text)
    if tokens <= limit * (_MOST_SAVED_BY_COMPACT if compacted else _MOST_SAVED_BY_MINIFYING):
        whole = form.write(form.value, note) if is_json else write_text(text, note)
        count = count_tokens(whole)
        if count <= limit:
            return Fitted(whole, count, bool(note), note)

    question = question or Question()
    document: JsonDocument | TextDocument
    if form.value is not None:
        found = Finder(form.value, max(max_tokens // 4, 100), form.is_csv)
        document = JsonDocument(form.value, found, question, plain)
    elif question.text.strip():
        document = TextDocument(text, question, plain)
    else:
        return _start_of_text(text, max_tokens, note, notice.way_to_text(handle, form.as_string))
    selection = document.selection
    missing = notice.not_found(selection, text, partial)
    if is_json:
        way = notice.way_to_records(handle, selection, min(100 + max_tokens // 4, 800))
    else:
        way = notice.way_to_text(handle, form.as_string)
    if form.value is None and not selection.has_matches:
        return _start_of_text(text, max_tokens, _sentences(missing, note), way)
    figures = notice.exact_figures(selection, _room_for_figures(selection, max_tokens), partial)

    def for_person(cut: Cut) -> str:
        part = notice.which_part(selection, cut)
        return _sentences(f"Cut to fit {max_tokens:,} tokens: kept {part}.", missing, note)

    wordings: list[Callable[[Cut], str]] = [
        lambda cut: _sentences(for_person(cut), figures, way),
        lambda cut: _sentences(for_person(cut), way),
        for_person,
    ]
    if plain and (figures or missing or selection.asked):
        wordings = [lambda cut: _sentences(missing, figures, note) or "Other records are left out."]
    if max_tokens < _LEAST_FOR_NOTICE:
        wordings = []
    wordings.append(lambda cut: _sentences("Cut to fit.", note))
    for wording in wordings:
        attempt = functools.partial(_attempt, document, form, wording)
        best = _search(attempt, len(text), tokens, max_tokens)
        if best:
            kept = notice.reasons(selection, best.cut)
            return Fitted(best.text, best.tokens, True, for_person(best.cut), kept)
    if is_json:
        return _no_data(form, max_tokens, note)
    return _start_of_text(text, max_tokens, note)


def _sentences(*sentences: str) -> str:
    return well_formed(" ".join(filter(None, sentences)))


def _room_for_figures(selection: Selection, max_tokens: int) -> int:
    """Figures get less room where they are unlikely to be the answer."""
    query = selection.query
    has_few = selection.is_sure and len(selection.asked) <= FEW
    if query.wants_figure or (query.text and not has_few):
        return min(max_tokens * 45 // 100, 1500)
    if has_few:
        return min(max_tokens // 4, 400)
    return min(max_tokens // 3, 800)


def _attempt(
    document: JsonDocument | TextDocument, form: Form, wording: Callable[[Cut], str], room: int
) -> _Attempt:
    cut = document.cut(room)
    text = form.write(cut.body, wording(cut))
    return _Attempt(cut, text, count_tokens(text))


def _search(
    attempt: Callable[[int], _Attempt], length: int, tokens: int, max_tokens: int
) -> _Attempt | None:
    """The fullest attempt that fits. Each costs about the size of the result, not of the input."""
    best = attempt(0)
    if best.tokens > max_tokens:
        return None
    overhead = best.tokens
    low = 0
    high = 2 * length
    room = (max_tokens - overhead) * length // tokens
    for tries in range(_TRIES):
        room = min(max(room, low + 1), high - 1)
        found = attempt(room)
        if found.tokens <= max_tokens:
            best, low = found, room
        else:
            high = room
        is_full = best.cut.is_complete or best.tokens >= max_tokens * _FULL
        if is_full or high - low <= max(1, low // 30):
            break
        if tries < 2:
            scale = (max_tokens * 0.99 - overhead) / max(found.tokens - overhead, 1)
            room = int(room * min(scale, 8))
        else:
            room = min(max(low, 8) * 2, (low + high) // 2) if low else high // 2
    return best


def _no_data(form: Form, max_tokens: int, note: str) -> Fitted:
    """For a limit that has no room for any data."""
    empty = type(form.value)()
    text = write_json(empty, True)
    if count_tokens(text) > max_tokens:
        text = write_json(empty, False)
    said = _sentences(f"Cut to fit {max_tokens:,} tokens: kept none of the data.", note)
    return Fitted(text, count_tokens(text), True, said)


def _start_of_text(text: str, max_tokens: int, note: str, way: str = "") -> Fitted:
    """The first lines of a text, with the longest notice that leaves them half of the room."""

    def for_person(length: int) -> str:
        part = f"the first {length:,} of {len(text):,} characters"
        return _sentences(f"Cut to fit {max_tokens:,} tokens: kept {part}.", note)

    endings: list[tuple[Callable[[int], str], int]] = [
        (lambda length: f"\n[{_sentences(for_person(length), way)}]", max_tokens // 2),
        (lambda length: f"\n[{for_person(length)}]", max_tokens // 2),
        (lambda length: f"\n[{_sentences('Cut to fit.', note)}]", 0),
        (lambda length: "\n[cut]", 0),
        (lambda length: "…", 0),
    ]
    for ending, least in endings:
        kept = text[: max_tokens * _LONGEST_TOKEN]
        room = max_tokens
        while room >= least:
            kept = first_tokens(kept, room)
            line_end = kept.rfind("\n")
            if line_end > len(kept) * 0.9:
                kept = kept[:line_end]
            result = kept + ending(len(kept))
            count = count_tokens(result)
            if count <= max_tokens:
                why = Kept(f"the first {len(kept):,} characters", "from the start")
                return Fitted(result, count, True, for_person(len(kept)), (why,))
            room -= count - max_tokens
    return Fitted("", 0, True, for_person(0))
