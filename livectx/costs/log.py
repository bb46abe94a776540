"""The calls that pass a filter or a search, a page at a time."""

from typing import Any

from livectx.costs.period import Filter, conditions
from livectx.shrink import jsontext
from livectx.shrink.tokens import well_formed
from livectx.store import Store
from livectx.store.records import Result

_MATCHES = "(variables GLOB :value OR error GLOB :text OR :number IN (id, status))"
_LONGEST_SEARCH = 500
_LONGEST_NUMBER = 18


class Calls:
    """Newest first. A search is of every date, and keeps to the filter's other fields."""

    def __init__(self, store: Store, chosen: Filter, search: str = "") -> None:
        self._store = store
        if search.strip():
            where, parameters = conditions(chosen.wanted)
            self._rows = f"FROM calls WHERE {_MATCHES} AND {where}"
            self._parameters = parameters | _search_terms(search)
        else:
            where, self._parameters = chosen.sql()
            self._rows = f"FROM calls WHERE {where}"

    def count(self) -> int:
        with self._store.db.read() as connection:
            cursor = connection.execute(f"SELECT count(*) {self._rows}", self._parameters)
            return int(cursor.fetchone()[0])

    def page(self, number: int, size: int) -> list[Result]:
        """Without their bodies. The first page is 1."""
        query = f"SELECT id {self._rows} ORDER BY at DESC, id DESC LIMIT :size OFFSET :skip"
        parameters = self._parameters | {"size": size, "skip": (number - 1) * size}
        with self._store.db.read() as connection:
            ids = [call_id for (call_id,) in connection.execute(query, parameters)]
        found = self._store.log.select(f"id IN ({', '.join('?' * len(ids))})", *ids)
        return sorted(found, key=lambda result: ids.index(result.id))


def _search_terms(search: str) -> dict[str, Any]:
    text = well_formed(search).strip().replace("\0", " ")[:_LONGEST_SEARCH]
    digits = text.lower().removeprefix("no.").lstrip("# ").replace(",", "")
    is_number = digits.isdecimal() and len(digits) <= _LONGEST_NUMBER
    return {
        "text": _containing(text),
        "value": _containing(jsontext.dumps(text)[1:-1]),
        "number": int(digits) if is_number else None,
    }


def _containing(text: str) -> str:
    """A GLOB pattern for `text` in any letter case. LIKE knows the cases of ASCII only."""
    pieces = []
    for character in text:
        cases = {character, character.lower(), character.upper()}
        letters = "".join(case for case in cases if len(case) == 1)
        needs_brackets = len(letters) > 1 or character in "*?["
        pieces.append(f"[{letters}]" if needs_brackets else character)
    return f"*{''.join(pieces)}*"
