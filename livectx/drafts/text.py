"""Headers and lists as the text that a person edits."""

import json
from typing import Any

from livectx.definition import Context
from livectx.definition.values import as_text
from livectx.errors import DefinitionError
from livectx.shrink import jsontext


def headers_text(headers: dict[str, str]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in headers.items())


def parse_headers(text: str) -> dict[str, str]:
    """In lower case, a header such as `url` would be taken for a misplaced key of the file."""
    return {
        name.title() if name in Context.__struct_fields__ else name: value
        for name, value in parse_pairs(text, "the headers").items()
    }


def parse_pairs(text: str, subject: str) -> dict[str, str]:
    """`Name: value` lines, or a JSON object."""
    if text.lstrip().startswith("{"):
        try:
            return {name: as_text(value) for name, value in json.loads(text).items()}
        except ValueError:
            raise DefinitionError(
                f"The text of {subject} is not valid JSON. One `Name: value` per line works too."
            ) from None
    pairs = {}
    for number, line in enumerate(text.replace("\r", "").split("\n"), 1):
        if not line.strip():
            continue
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not (name and colon) or "=" in name:  # in `audience=urn:x`, the colon is the value's
            raise DefinitionError(
                f"Line {number} of {subject} needs a colon after the name, as in Name: value."
            )
        if name in pairs:
            raise DefinitionError(f"In {subject}, {name} is given twice.")
        pairs[name] = value
    return pairs


def parse_list(text: str) -> list[Any]:
    """Values with commas between them, or a JSON list."""
    if text.lstrip().startswith("[") and jsontext.is_json(text):
        return list(json.loads(text))
    return [value.strip() for value in text.split(",") if value.strip()]


def list_text(values: list[Any]) -> str:
    """What `parse_list` reads back."""
    texts = [as_text(value) for value in values]
    joined = ", ".join(texts)
    return joined if parse_list(joined) == texts else json.dumps(values, ensure_ascii=False)
