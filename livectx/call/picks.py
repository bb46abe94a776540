"""The step that applies `picks` and `most_items`, and notices an error in place of the data."""

from typing import Any

from livectx.call.decode import excerpt
from livectx.call.page_envelope import reports_error
from livectx.call.read import Data
from livectx.definition import Context
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.shrink.paths import parse_path
from livectx.shrink.picks import Picked, pick
from livectx.shrink.picks_rows import Cut

_MOST_NAMES = 3


def apply_picks(context: Context, data: Data) -> tuple[Data, tuple[str, ...]]:
    """The picked data, and what the model must be told of the rows that were left out."""
    fields, most_items = context.all_picks
    if not (data.is_json and jsontext.starts_as_json(data.text)):
        raise CallError(
            "The response is text, so it has no fields or items to pick. "
            f"Check read_as, the URL and the sign-in. It says: {excerpt(data.text)}"
        )
    value = jsontext.loads(data.text)
    picked = pick(value, fields, most_items, xml=context.read_as == "xml")
    if fields and not (picked.has_values or picked.has_empty):
        raise CallError(
            f"The response has none of the picked fields ({_some_of(list(fields))}). "
            f"It says: {excerpt(data.text)}"
        )
    if fields and _is_error(data, value, fields, picked):
        raise CallError(f"The API reported an error: {excerpt(data.text)}")
    return Data(jsontext.dumps(picked.data), is_json=True), _caveats(picked.cuts)


def _is_error(data: Data, value: Any, fields: tuple[str, ...], picked: Picked) -> bool:
    """An error may come with an empty list, or share a field such as `status` with the data."""
    if not picked.has_values:
        return reports_error(data)
    if not isinstance(value, dict):
        return False
    if all(value.get(parse_path(name)[0]) is not None for name in fields):
        return False
    envelope = {
        key: item
        for key, item in value.items()
        if key.lower().startswith("err") or not isinstance(item, dict | list)
    }
    return reports_error(Data(jsontext.dumps(envelope), is_json=True))


def _caveats(cuts: list[Cut]) -> tuple[str, ...]:
    """Parallel lists share a sentence."""
    names: dict[str, list[str]] = {}
    for cut in cuts:
        names.setdefault(f"{cut.kept:,} of {cut.total:,}", []).append(cut.name)
    sentences = []
    for counts, parallel in names.items():
        place = f" in {_some_of(parallel)}" if all(parallel) else ""
        sentences.append(f"Only the first {counts} items{place} were kept.")
    return tuple(sentences)


def _some_of(names: list[str]) -> str:
    listed = ", ".join(names[:_MOST_NAMES])
    others = len(names) - _MOST_NAMES
    return f"{listed} and {others:,} more" if others > 0 else listed
