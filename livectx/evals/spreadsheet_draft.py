"""One person's unsaved edits to a suite's cases, kept in the workspace."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from livectx.errors import DefinitionError
from livectx.evals.plan import resolve
from livectx.evals.service import Evals
from livectx.evals.spreadsheet import Row, as_case, as_row, is_blank
from livectx.evals.suite import Suite
from livectx.store import Store
from livectx.store.drafts import DraftFiles


class _Edits(msgspec.Struct):
    base: list[Row]
    """The saved rows that the edits began from."""
    rows: list[Row]


class CaseTable:
    """The rows, with any cases that were saved or removed elsewhere since the edits began."""

    def __init__(self, store: Store, evals: Evals, suite: Suite, owner: str) -> None:
        self._store = store
        self._evals = evals
        self._suite = suite
        self._files = DraftFiles(store.home, f"{owner}/cases/{suite.id}")
        self.saved = [as_row(case) for case in suite.cases]
        self.rows = self.saved
        for data in self._files.read_all():
            with suppress(msgspec.DecodeError):
                edits = msgspec.json.decode(data, type=_Edits)
                self.rows = _merged(edits.base, edits.rows, self.saved)

    @property
    def changed(self) -> bool:
        return [row for row in self.rows if not is_blank(row)] != self.saved

    def edit(self, base: list[Row], rows: list[Row]) -> None:
        """Keep `rows`, which were typed while the suite had the rows `base`."""
        self.rows = _merged(base, rows, self.saved)
        self._files.write("cases", msgspec.json.encode(_Edits(self.saved, self.rows)).decode())

    def add(self, rows: Iterable[Row]) -> int:
        """Append those that the table lacks, and return how many they are."""
        new = _without(list(rows), self.rows)
        self.edit(self.saved, self.rows + new)
        return len(new)

    def discard(self) -> None:
        self._files.remove("cases")
        self.rows = self.saved

    def edited_suite(self) -> Suite:
        """Raises DefinitionError, which names the row."""
        numbered = [pair for pair in enumerate(self.rows, 1) if not is_blank(pair[1])]
        cases = []
        for number, row in numbered:
            try:
                cases.append(as_case(row))
            except DefinitionError as error:
                raise _in_row(error, number, row) from None
        suite = replace(self._suite, cases=cases)
        try:
            resolve(suite, self._store)
        except DefinitionError as error:
            if error.path[:1] == ("cases",):
                raise _in_row(error, *numbered[int(error.path[1])]) from None
        return suite

    def save(self) -> Suite:
        """Raises DefinitionError or ConflictError, and then keeps the edits."""
        self._suite = self._evals.save(self.edited_suite())
        self.saved = [as_row(case) for case in self._suite.cases]
        self.discard()
        return self._suite


def _in_row(error: DefinitionError, number: int, row: Row) -> DefinitionError:
    question = row["question"].strip()[:60]
    place = f'Row {number} ("{question}")' if question else f"Row {number}"
    return DefinitionError(f"{place}: {error}")


def _merged(base: list[Row], mine: list[Row], theirs: list[Row]) -> list[Row]:
    """A case that both sides changed stands twice, so neither change is lost."""
    if base == theirs:
        return mine
    kept = _without(mine, _without(base, theirs))
    return kept + _without(_without(theirs, base), _without(mine, base))


def _without(rows: list[Row], others: list[Row]) -> list[Row]:
    """Each of `others` takes out one row that equals it."""
    counts = Counter(frozenset(row.items()) for row in others)
    kept = []
    for row in rows:
        key = frozenset(row.items())
        counts[key] -= 1
        if counts[key] < 0:
            kept.append(row)
    return kept
