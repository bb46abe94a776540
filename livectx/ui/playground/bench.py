"""One visitor's work on one context: the response in hand, and the edits that are not saved yet."""

from dataclasses import dataclass
from typing import Any

import streamlit as st
from msgspec.structs import replace

from livectx.call import Result
from livectx.definition import Context
from livectx.definition.model import DEFAULT_PROCESS, Format
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.shrink.fields import FieldWeight, Shape, field_weights, shape_of
from livectx.shrink.picker import Picks, is_picker_code, read_picks, write_function
from livectx.shrink.tokens import count_tokens
from livectx.ui.session import showing
from livectx.workspace import Workspace

_RESPONSES_HELD = 5


@dataclass(frozen=True)
class Fields:
    """The fields of the response in hand."""

    shape: Shape
    weights: list[FieldWeight]


class Bench:
    """Whatever is worked out from the response is kept until its inputs change, so that a click costs little."""

    def __init__(self, ws: Workspace, saved: Context) -> None:
        self.ws = ws
        self.saved = saved
        self.fetched: Result | None = None
        self._edits: dict[str, Any] = {}
        self._edited_from: dict[str, Any] = {}
        self._result: tuple[Context, Result] | None = None
        self._fields: dict[Format, Fields | None] = {}
        self._picks: tuple[str, Picks] | None = None

    @property
    def draft(self) -> Context:
        """The saved context, with the edits."""
        return replace(self.saved, **self._edits)

    @property
    def unsaved(self) -> bool:
        return self.draft != self.saved

    @property
    def changed_elsewhere(self) -> list[str]:
        """The edited keys that someone has saved another value for since."""
        was = self._edited_from
        return [
            key
            for key, value in self._edits.items()
            if getattr(self.saved, key) not in (was[key], value)
        ]

    def edit(self, key: str, value: Any) -> None:
        if value == getattr(self.saved, key):
            self._edits.pop(key, None)
            return
        if key not in self._edits:
            self._edited_from[key] = getattr(self.saved, key)
        self._edits[key] = value

    def save(self) -> None:
        result = self.result()
        self.saved = self.ws.update(self.saved, **self._edits)
        self._edits = {}
        if result and result.ok:
            self.ws.expect_size(self.saved, result.tokens)

    def discard(self) -> None:
        self._edits, self._picks = {}, None

    def test(self, values: dict[str, Any], message: str) -> None:
        result = self.ws.test(self.draft, values, message=message)
        self.hold(result)
        self._result = (self.draft, result)

    def hold(self, fetched: Result | None) -> None:
        """Work on this call's response from now on."""
        self.fetched, self._result, self._fields, self._picks = fetched, None, {}, None

    def result(self) -> Result | None:
        """What the draft makes of the response in hand."""
        draft = self.draft
        if self.fetched and not (self._result and self._result[0] == draft):
            self._result = (draft, self.ws.reprocess(draft, self.fetched))
        return self._result and self._result[1]

    def fields(self) -> Fields | None:
        """None unless the response in hand is a success that is read as objects or lists."""
        read_as = self.draft.read_as
        if read_as not in self._fields:
            self._fields[read_as], self._picks = self._read_fields(), None
        return self._fields[read_as]

    def _read_fields(self) -> Fields | None:
        if not (self.fetched and self.fetched.response and self.fetched.response.status < 300):
            return None
        try:
            data = self.ws.data(self.draft, self.fetched)
        except CallError:
            return None  # the result says why
        if not (data and data.is_json and data.text[0] in "[{" and len(data.text) > 2):
            return None
        shape = shape_of(jsontext.loads(data.text), xml=self.draft.read_as == "xml")
        return Fields(shape, field_weights(shape, count_tokens(data.text)))

    @property
    def hand_written(self) -> bool:
        return self.draft.has_function and not is_picker_code(self.draft.process)

    def picks(self, fields: Fields) -> Picks:
        """What is ticked: the last picks, or those that the function was written from."""
        code = self.draft.process
        if not (self._picks and self._picks[0] == code):
            self._picks = (code, read_picks(code, fields.shape))
        return self._picks[1]

    def pick(self, fields: Fields, picks: Picks, *, overwrite: bool = False) -> None:
        """Tick fields, and write the function for them unless that would replace one written by hand."""
        if overwrite or not self.hand_written:
            xml = self.draft.read_as == "xml"
            self.edit(
                "process",
                DEFAULT_PROCESS
                if picks == Picks()
                else write_function(fields.shape, picks, xml=xml),
            )
        self._picks = (self.draft.process, picks)


def bench_for(ws: Workspace, context: Context) -> Bench:
    """The visitor's bench for this context. Edits are always kept, and responses for the last few contexts."""
    benches: dict[str, Bench] = st.session_state.setdefault("playground.benches", {})
    bench = benches[context.id] = benches.pop(context.id, Bench(ws, context))
    bench.saved = context
    for older in list(benches.values())[:-_RESPONSES_HELD]:
        older.hold(None)
    return bench


def bound(bench: Bench, name: str, prefix: str = "playground") -> dict[str, Any]:
    """The arguments that make a widget edit one key of the draft."""
    key = f"{prefix}.{bench.saved.id}.{name}"
    return showing(key, getattr(bench.draft, name)) | {
        "on_change": lambda: bench.edit(name, st.session_state[key])
    }
