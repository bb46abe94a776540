"""Names for variables, secrets and headers, from names that were made for something else."""

import re
import unicodedata
from collections.abc import Container

from livectx.definition import Context
from livectx.definition.keys import free_name


def variable_name(wanted: str, taken: Container[str] = ()) -> str:
    """`page_size` for `page[size]`. A name that is valid and free stays as it is."""
    name = unicodedata.normalize("NFC", wanted)
    if not name.isidentifier():
        spaced = "".join(letter if f"a{letter}".isidentifier() else " " for letter in name)
        name = "_".join(spaced.split())
    if not name.isidentifier():
        name = f"value_{name}".rstrip("_")
    return free_name(name, taken.__contains__)


def words(text: str) -> list[str]:
    """The ASCII words of `listPets` or `x-api-key`."""
    return re.findall(r"[A-Z]?[a-z]+[0-9]*|[A-Z]+(?![a-z])[0-9]*|[0-9]+", text)


def secret_name(wanted: str) -> str:
    """`API_KEY` for `apiKey`. A name that is valid stays as it is."""
    name = wanted if re.fullmatch(r"[A-Z0-9_]+", wanted) else "_".join(words(wanted)).upper()
    return name if re.match(r"[A-Z_]", name) else f"KEY_{name}".rstrip("_")


def header_name(name: str) -> str:
    """A header called `mode` or `url` needs a capital, or it is taken for a misplaced key."""
    return name.title() if name in Context.__struct_fields__ else name
