"""`redact`: taking personal values out of a response before anything stores or processes it."""

import re
from collections import Counter
from difflib import get_close_matches
from itertools import count
from typing import Any

from msgspec.structs import replace

from livectx.call.escaping import percent_once
from livectx.call.read import detail_format, read
from livectx.definition import Context
from livectx.definition.model import Format
from livectx.errors import CallError
from livectx.shrink import jsontext, personal
from livectx.shrink.paths import Each, Path, parse_path
from livectx.store.records import Response

_BY_PATH = "redacted"
_FIELD_NAME = re.compile(r'"([^"\\]{1,60})"\s*:')
_STAND_IN = re.compile(rf"\[({'|'.join([*personal.KINDS, _BY_PATH])})-(\d{{1,9}})\]")


class Redactor:
    """The redaction of one call, within which equal values get the same stand-in."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._kinds = [entry for entry in context.redact if entry in personal.KINDS]
        self._paths = [parse_path(entry) for entry in context.redact if entry not in personal.KINDS]
        self._stand_ins: dict[tuple[str, str], str] = {}
        self._written: dict[str, str] = {}
        self._seen_fields: set[str] = set()
        self._highest: Counter[str] = Counter()
        self._numbers: dict[str, count[int]] = {}

    def response(self, response: Response, within: str = "") -> Response:
        """`within` is the key under which a follow-up's response is going to stand."""
        if not self._context.redact:
            return response
        paths, read_as = self._paths, self._context.read_as
        if within:
            read_as = detail_format(response, read_as)
            paths = [path[path.index(within) + 1 :] for path in paths if within in path]
        is_data = bool(paths) or read_as not in ("text", "html")
        if is_data and 200 <= response.status < 300 and response.text.strip():
            response = _as_json(response, read_as, is_needed=bool(paths))
        return replace(
            response,
            text=self.text(response.text, paths),
            headers={name: self._header(name, text) for name, text in response.headers.items()},
            redacted=tuple(self._context.redact),
        )

    def text(self, text: str, paths: list[Path] | None = None) -> str:
        """JSON stays valid, and is written anew only if something was taken out."""
        if not self._context.redact:
            return text
        for kind, number in _STAND_IN.findall(text):  # those of an earlier redaction
            self._highest[kind] = max(self._highest[kind], int(number))
        if not jsontext.is_json(text):
            return personal.in_text(text, self._kinds, self._stand_in)
        value = original = jsontext.loads(text)
        for path in paths or ():
            value = self._at(value, path)
        if self._kinds:
            value = personal.in_value(value, self._kinds, self._stand_in)
        return text if value == original else jsontext.dumps(value)

    def with_misses(self, response: Response) -> Response:
        """Adds a caveat for each path that found nothing, and looks mistyped or misplaced."""
        last_steps = [path[-1] for path in self._paths if path]
        missed = [s for s in last_steps if isinstance(s, str) and s not in self._seen_fields]
        if not missed:
            return response
        names = set(_FIELD_NAME.findall(response.text)) - self._seen_fields
        names |= personal.KINDS.keys() - {*self._kinds, *missed}  # as in `emails` for `email`
        caveats = [
            f"`redact` found no field {name} at its path. It may mean {similar}, which was left in."
            for name in missed
            for similar in get_close_matches(name, names, 1, cutoff=0.8)
        ]
        return replace(response, caveats=(*response.caveats, *caveats))

    def restore(self, value: Any, in_link: bool = False) -> Any:
        """Put values back in a cursor, an id or a link, which goes to the API that gave them."""
        if isinstance(value, dict):
            return {key: self.restore(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.restore(item) for item in value]
        if not isinstance(value, str):
            return value

        def written(stand_in: re.Match[str]) -> str:
            text = self._written.get(stand_in[0], stand_in[0])
            return percent_once(text) if in_link and stand_in[0] != value else text

        return _STAND_IN.sub(written, value)

    def _header(self, name: str, text: str) -> str:
        return personal.in_text(text, self._kinds, self._stand_in, f"{name}-id")

    def _at(self, value: Any, path: Path) -> Any:
        """A list where one value was expected, or the other way round, is redacted all the same."""
        if not path:
            text = value if isinstance(value, str) else jsontext.dumps(value)
            if value in (None, "") or _STAND_IN.fullmatch(text):
                return value
            return self._stand_in(_BY_PATH, text, text)
        step, rest = path[0], path[1:]
        if isinstance(value, list):
            return [self._at(item, rest if isinstance(step, Each) else path) for item in value]
        if step is Each.ITEM:
            return self._at(value, rest)
        if not isinstance(value, dict):
            return value
        if not rest and step in value:
            self._seen_fields.add(str(step))
        return {
            key: self._at(item, rest) if step in (key, Each.ENTRY) else item
            for key, item in value.items()
        }

    def _stand_in(self, kind: str, value: str, written: str) -> str:
        if (kind, value) not in self._stand_ins:
            # Details are redacted in threads, and `next` gives no two of them one number.
            number = next(self._numbers.setdefault(kind, count(self._highest[kind] + 1)))
            self._stand_ins.setdefault((kind, value), f"[{kind}-{number}]")
            self._written[f"[{kind}-{number}]"] = written
        return self._stand_ins[kind, value]


def _as_json(response: Response, read_as: Format, is_needed: bool) -> Response:
    """XML, CSV or JSON Lines as JSON, since a field's name may be all that marks its value."""
    try:
        data = read(response, read_as if read_as in ("xml", "csv") else "auto")
    except CallError:
        data = None
    if data and data.is_json and not data.minified:
        caveats = (*response.caveats, *data.caveats)
        return replace(response, text=data.text, is_read=True, caveats=caveats)
    is_unread = not data or (not data.is_json and jsontext.starts_as_json(data.text))
    if is_unread and is_needed:
        raise CallError(
            "The response is cut off or not what read_as says. It is not quoted or stored, "
            "since the fields to redact cannot be found in it."
        )
    return response
