"""One person's unsaved work on one context, with the response that they are working on."""

import threading
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from livectx import background
from livectx.call import CallOptions, Pipeline, Result
from livectx.call.read import read
from livectx.definition import Context, inputs
from livectx.definition.keys import moved_keys
from livectx.definition.values import as_text
from livectx.drafts.edits import Edits, unedited
from livectx.drafts.form import Form
from livectx.drafts.labels import full_label
from livectx.drafts.responses import check_function, has_body, processes_alike, request_keys
from livectx.errors import CallError, ConflictError, DefinitionError
from livectx.shrink import jsontext
from livectx.store import Store
from livectx.store.drafts import DraftFiles

_UNDO_STEPS = 100


@dataclass(frozen=True)
class _Fetch:
    result: Result
    request_keys: dict[str, Any] | None
    """Of the definition that sent it. None if that is neither the draft nor the saved one."""


class Draft:
    """Every edit is on disk when it returns. Get one from `Drafts`."""

    def __init__(self, store: Store, pipeline: Pipeline, files: DraftFiles, edits: Edits) -> None:
        self._store, self._pipeline, self._files = store, pipeline, files
        self._edits = edits
        self._undo: deque[Edits] = deque(maxlen=_UNDO_STEPS)
        self._lock = threading.RLock()
        self._test: Future[None] | None = None
        self._fetch: _Fetch | None = None
        self._last_good: _Fetch | None = None
        self._processed: tuple[Context, _Fetch, Result] | None = None
        self.values: dict[str, Any] = {}
        """The arguments of the call in hand or under way. None for one that was left out."""
        self.saved: Context | None = None
        """The definition on disk. None if the draft is new, or its context is gone."""
        self.moved_keys: list[str] = []
        """The secrets that the last save made of pasted keys."""

    @property
    def id(self) -> str:
        """The context's id, or `draft:<token>` until the first save."""
        return self._edits.id

    @property
    def is_new(self) -> bool:
        return not self._edits.revision

    @property
    def is_gone(self) -> bool:
        """Whether the context was deleted elsewhere, or its file can no longer be read."""
        return not self.is_new and self.saved is None

    @property
    def changed(self) -> bool:
        return self._edits.changed

    @property
    def conflicts(self) -> list[str]:
        """The labels of the fields that were also changed elsewhere."""
        return [full_label(path) for path in self._edits.conflicts]

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    # Edits

    @property
    def form(self) -> Form:
        """To read. Change it within `editing`."""
        return self._edits.form

    def get(self, path: str) -> Any:
        """A key such as `process` or `auth.user`, or its default."""
        return self.form.get(path)

    def set(self, path: str, value: Any) -> None:
        """None resets a key. A number may be given as the text that was typed."""
        with self.editing() as form:
            form.set(path, value)

    @contextmanager
    def editing(self) -> Iterator[Form]:
        """Make several changes as one step to undo. If the block raises, none is made."""
        with self._lock:
            form = deepcopy(self.form)
            yield form
            self._step(self._edits.with_form(form))

    def become(self, context: Context) -> None:
        """Take every key from `context`, with the keys that were pasted into it."""
        with self._lock:
            form = replace(Form.of(context), set_aside=self.form.set_aside)
            self._step(replace(self._edits.with_form(form), pasted=context.pasted))

    def context(self) -> Context:
        """The definition with the edits. It need not have a name. Raises DefinitionError."""
        return self._edits.context()

    def discard(self) -> None:
        """Go back to what is saved. `undo` brings the edits back."""
        with self.editing() as form:
            form.fields, form.set_aside = deepcopy(self._edits.base), {}
            form.find_slots()

    def take_theirs(self) -> None:
        """Give up the edits that conflict, and keep the others."""
        with self.editing() as form:
            for path in self._edits.conflicts:
                form.put(path, deepcopy(Form(self._edits.base).get(path)))
            form.find_slots()

    def undo(self) -> None:
        with self._lock:
            if self._undo:
                self._keep(self._undo.pop())
                self.refresh()

    def refresh(self) -> None:
        """Take in what was saved elsewhere."""
        with self._lock:
            self.saved = None if self.is_new else self._store.contexts.by_id(self.id)
            if self.saved and self.saved.revision != self._edits.revision:
                self._keep(self._edits.onto(self.saved))

    def save(self, *, overwrite: bool = False) -> Context:
        """Raises DefinitionError if the definition is not valid, or its function is broken.

        Raises ConflictError if the name is taken or, unless `overwrite`, if the context is gone
        or has `conflicts`.
        """
        with self._lock:
            self.refresh()
            if self.is_gone and not overwrite:
                raise ConflictError(f"Not saved: '{self.get('name')}' was deleted elsewhere.")
            if self.conflicts and not overwrite:
                raise ConflictError(f"Not saved: {', '.join(self.conflicts)} changed elsewhere.")
            context = self._edits.context(named=True)
            check_function(self._pipeline, context, self._samples(context))
            result = None if self.out_of_date else self.result()
            saved = self._store.save_context(context, overwrite=self.is_gone)
            if result and self.fetched:  # its keys and its id may be new; its request is not
                self._take(_Fetch(replace(self.fetched, context_id=saved.id), request_keys(saved)))
            if result and result.ok:
                self._store.log.expect_size(saved, result.tokens)
            self._files.remove(self.id)
            self._undo.clear()
            self._edits, self.saved = unedited(saved), saved
            self.moved_keys = moved_keys(context, saved)
            return saved

    def _step(self, edits: Edits) -> None:
        before = self._edits
        if edits.form.fields != before.form.fields:
            self._keep(edits)
            self._undo.append(before)

    def _keep(self, edits: Edits) -> None:
        self._edits = edits
        if edits.changed:
            self._files.write(self.id, msgspec.json.encode(edits).decode())
        else:
            self._files.remove(self.id)

    # The response in hand

    def start_test(self, values: Mapping[str, Any] | None = None, message: str = "") -> None:
        """Test Connection. It goes on if the page is drawn again. Raises DefinitionError."""
        context = self.context()
        options = CallOptions("playground", message, fresh=True)

        async def call() -> None:
            result = await self._pipeline.call(context, values or {}, options)
            fetch = _Fetch(result, request_keys(context))
            self._processed = (context, fetch, result)
            self._take(fetch)

        if not self.is_testing:
            self._remember_values(context, values or {})
            self._test = background.submit(call())

    @property
    def is_testing(self) -> bool:
        return self._test is not None and not self._test.done()

    def wait(self) -> None:
        """Wait for the test that is under way, if there is one."""
        test = self._test
        if test:
            try:
                test.result()
            finally:
                if self._test is test:
                    self._test = None

    @property
    def fetched(self) -> Result | None:
        """The call whose response is in hand."""
        return self._fetch.result if self._fetch else None

    def hold(self, call: Result) -> None:
        """Work on the response of this logged call from now on."""
        self._take(self._logged(call))
        with suppress(DefinitionError):
            self._remember_values(self.saved or self.context(), call.variables)

    def hold_latest(self) -> None:
        """With nothing in hand, take the newest response that is stored."""
        if not self._fetch:
            for call in self._store.log.history(self.id)[:1]:
                self.hold(self._store.log.get(call.id))

    def release(self) -> None:
        """Let go of the responses, which may be large."""
        self._fetch = self._last_good = self._processed = None

    @property
    def out_of_date(self) -> bool:
        """Whether the response in hand answers another request than the draft now makes."""
        try:
            return bool(self._fetch and self._fetch.request_keys != request_keys(self.context()))
        except DefinitionError:
            return self._fetch is not None

    def was_fetched_for(self, values: Mapping[str, Any]) -> bool:
        """Whether the response in hand is for these arguments, typed or as text."""
        return _texts(values) == _texts(self.values)

    def result(self) -> Result | None:
        """What the draft makes of the response in hand. Raises DefinitionError."""
        fetch, processed = self._fetch, self._processed
        if not fetch:
            return None
        context = self.context()
        if processed and processed[0] == context and processed[1] is fetch:
            return processed[2]
        result = background.run(self._pipeline.reprocess(context, fetch.result))
        self._processed = (context, fetch, result)
        return result

    def single_page(self) -> Any:
        """The data of the response in hand, if it is one page that is read as JSON. Else None."""
        call = self.fetched
        if not (call and call.response and has_body(call)) or call.response.pages:
            return None
        try:
            data = read(call.response, self.get("read_as"))
        except CallError:
            return None
        return jsontext.loads(data.text) if data.is_json else None

    def _remember_values(self, context: Context, values: Mapping[str, Any]) -> None:
        self.values = {item.name: values.get(item.name) for item in inputs(context)}

    def _take(self, fetch: _Fetch) -> None:
        self._fetch = fetch
        if fetch.result.ok:
            self._last_good = fetch

    def _logged(self, call: Result) -> _Fetch:
        senders = [self.saved] if self.saved else []
        with suppress(DefinitionError):
            senders.append(self.context())
        for context in senders:
            if self._pipeline.sends_same_request(context, call):
                return _Fetch(call, request_keys(context))
        return _Fetch(call, None)

    def _samples(self, context: Context) -> list[Result]:
        """The responses to try an edited function on, the last good one last.

        A newer one that failed counts too: the edit may be the mend for an API that has changed.
        """
        if self.saved and processes_alike(self.saved, context):
            return []
        fetches = [self._fetch]
        if not (self._fetch and self._fetch.result.ok and not self.out_of_date):
            fetches.append(self._last_good or self._last_good_in_log())
        keys = request_keys(context)
        current = [fetch.result for fetch in fetches if fetch and fetch.request_keys == keys]
        return [result for result in current if has_body(result)]

    def _last_good_in_log(self) -> _Fetch | None:
        for call in self._store.log.history(self.id):
            if call.ok:
                return self._logged(self._store.log.get(call.id))
        return None


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: as_text(value) for name, value in values.items() if value not in (None, "")}
