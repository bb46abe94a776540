"""One person's unsaved work on one context, with the response that they are working on."""

from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from livectx import background
from livectx.call import CallOptions, Pipeline, Result
from livectx.call.read import read
from livectx.definition import Context, inputs
from livectx.definition.keys import moved_keys
from livectx.definition.values import as_text
from livectx.drafts.edits import Edits, unedited
from livectx.drafts.kept import KeptEdits
from livectx.drafts.picks import unpack_picker_code
from livectx.drafts.queries import function_for_query
from livectx.drafts.responses import (
    check_function,
    has_body,
    is_whole,
    processes_alike,
    request_keys,
)
from livectx.errors import CallError, ConflictError, DefinitionError
from livectx.shrink import jsontext
from livectx.store import Store
from livectx.store.drafts import DraftFiles


@dataclass(frozen=True)
class _Fetch:
    result: Result
    request_keys: dict[str, Any] | None
    """Of the definition that sent it. None if that is neither the draft nor the saved one."""
    message: str = ""


class Draft(KeptEdits):
    """Get one from `Drafts`."""

    def __init__(self, store: Store, pipeline: Pipeline, files: DraftFiles, edits: Edits) -> None:
        super().__init__(store, files, edits)
        self._pipeline = pipeline
        self._test: Future[None] | None = None
        self._fetch: _Fetch | None = None
        self._last_good: _Fetch | None = None
        self._processed: tuple[tuple[Context, str], _Fetch, Result] | None = None
        self.values: dict[str, Any] = {}
        """The arguments of the call in hand or under way. None for one that was left out."""
        self.moved_keys: list[str] = []
        """The secrets that the last save made of pasted keys."""

    def use(self, store: Store, pipeline: Pipeline) -> None:
        """Work in the environment of `store` from now on."""
        self._store, self._pipeline = store, pipeline

    def save(self, *, overwrite: bool = False) -> Context:
        """Raises DefinitionError if the definition is not valid, or its function is broken.

        Raises ConflictError if the name is taken or, unless `overwrite`, if the context is gone
        or has `conflicts`.
        """
        if self.is_new:
            self.wait()  # so that the call is in the log, to be moved to the new context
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
            if result and self._fetch:  # its id and its secrets' names may be new
                call = replace(self._fetch.result, context_id=saved.id)
                self._take(_Fetch(call, self._request_keys(saved), self._fetch.message))
            if result and result.ok:
                self._store.log.expect_size(saved, result.tokens)
            self._files.remove(self.id)
            self._undo.clear()
            self._edits, self.saved = unedited(saved), saved
            self.moved_keys = moved_keys(context, saved)
            return saved

    def start_test(self, values: Mapping[str, Any] | None = None, message: str = "") -> None:
        """Test Connection. It goes on if the page is drawn again. Raises DefinitionError."""
        context = self.context()
        options = CallOptions("playground", message, fresh=True)
        flat = self._store.resolved(context)

        async def call() -> None:
            result = await self._pipeline.call(flat, values or {}, options)
            fetch = _Fetch(result, request_keys(flat), message)
            self._processed = ((_without_notes(flat), message), fetch, result)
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
        if not self._fetch:
            return False
        try:
            flat = self._store.resolved(self.context())
        except DefinitionError:
            return True
        response = self._fetch.result.response
        lacks_values = response is not None and not set(response.redacted) <= set(flat.redact)
        return lacks_values or self._fetch.request_keys != request_keys(flat)

    def was_fetched_for(self, values: Mapping[str, Any]) -> bool:
        """Whether the response in hand is for these arguments, typed or as text."""
        return _texts(values) == _texts(self.values)

    def result(self, question: str | None = None) -> Result | None:
        """What the draft makes of the response in hand. Raises DefinitionError.

        A large result is fitted to `question`, by default the message of the test.
        """
        fetch, processed = self._fetch, self._processed
        if not fetch:
            return None
        context = self._store.resolved(self.context())
        question = fetch.message if question is None else question
        made_of = (_without_notes(context), question)
        if processed and processed[0] == made_of and processed[1] is fetch:
            return processed[2]
        if not is_whole(context, fetch.result):
            return fetch.result
        result = background.run(self._pipeline.reprocess(context, fetch.result, question))
        self._processed = (made_of, fetch, result)
        return result

    def adopt_query(self, code: str, answer: Result) -> None:
        """Make a query of `result()` the last step of the function. Raises UsageError."""
        function = function_for_query(self._pipeline, self.context(), self.result(), code, answer)
        with self.editing() as form:
            unpack_picker_code(form)
            form.set("process", function)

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

    def _request_keys(self, context: Context) -> dict[str, Any]:
        return request_keys(self._store.resolved(context))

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
            was_paged = bool(call.response and call.response.pages)
            pages_alike = was_paged == bool(context.pages) or not call.ok
            if pages_alike and self._pipeline.sends_same_request(context, call):
                return _Fetch(call, self._request_keys(context))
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
        keys = self._request_keys(context)
        current = [fetch.result for fetch in fetches if fetch and fetch.request_keys == keys]
        return [result for result in current if is_whole(context, result)]

    def _last_good_in_log(self) -> _Fetch | None:
        for call in self._store.log.history(self.id):
            if call.ok:
                return self._logged(self._store.log.get(call.id))
        return None


def _without_notes(context: Context) -> Context:
    return replace(context, notes="", prompt="")


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {name: as_text(value) for name, value in values.items() if value not in (None, "")}
