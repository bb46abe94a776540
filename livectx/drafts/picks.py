"""Editing a draft's picks from the fields of a response, which may lack some of them."""

from collections.abc import Collection, Sequence

from livectx.call.read import Data
from livectx.drafts.form import Form
from livectx.shrink import jsontext
from livectx.shrink.fields import FieldWeight, field_weights, shape_of
from livectx.shrink.paths import Each, Path, parse_path
from livectx.shrink.picker_code import read_picker_code
from livectx.shrink.tokens import count_tokens


def fields_of(data: Data, *, xml: bool) -> list[FieldWeight]:
    """Empty unless the data is an object or a list with something in it."""
    if not (data.is_json and jsontext.starts_as_json(data.text) and len(data.text) > 2):
        return []
    shape = shape_of(jsontext.loads(data.text), xml=xml)
    return field_weights(shape, count_tokens(data.text))


def unpack_picker_code(form: Form) -> None:
    """Replace a function that version 0.1's picker wrote with the keys that it stands for."""
    written = read_picker_code(form.get("process"))
    if written:
        form.put("process", None)
        form.put("picks", form.get("picks") or list(written.fields))
        form.put("most_items", form.get("most_items") or written.most_items)


def set_picking(form: Form, key: str, value: object) -> None:
    """Set `picks` or `most_items`."""
    unpack_picker_code(form)
    form.set(key, value)


def rows_by_pick(picks: Sequence[str], fields: Sequence[FieldWeight]) -> dict[str, list[int]]:
    """The positions in `fields` of what each pick keeps. `user` keeps `user.name`."""
    below: dict[Path, list[int]] = {}
    for row, field in enumerate(fields):
        keys = _keys(field.path)
        for length in range(len(keys) + 1):
            below.setdefault(keys[:length], []).append(row)
    return {pick: below.get(_keys(parse_path(pick)), []) for pick in picks}


def picks_with_ticks(
    picks: Sequence[str], fields: Sequence[FieldWeight], ticked: Collection[int]
) -> list[str]:
    """The picks once just these rows are ticked. A pick that is not among `fields` stays."""
    wanted = set(ticked)
    rows_of = rows_by_pick(picks, fields)
    staying = [pick for pick in picks if wanted.issuperset(rows_of[pick])]
    covered = {row for pick in staying for row in rows_of[pick]}
    return staying + [fields[row].name for row in sorted(wanted - covered)]


def _keys(path: Path) -> Path:
    """An XML element is a list in one response, and alone in the next."""
    return tuple(step for step in path if step is not Each.ITEM)
