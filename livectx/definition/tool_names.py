"""The name by which models and clients call a context."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from livectx.definition.model import Context

RESERVED = "query_result"
VALID = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
"""What every provider accepts."""

_LONGEST_DEFAULT = 40
_DIGEST_LENGTH = 6


def tool_name(context: Context) -> str:
    """The context's `tool_name`, or else one made from its name or its file's stem."""
    if context.tool_name:
        return context.tool_name
    has_latin_letters = re.search("[A-Za-z]", unicodedata.normalize("NFKD", context.name))
    # The id of a draft or of a file outside the workspace, such as `draft:1f3a`, is no stem.
    has_stem = ":" not in context.id and _slug(context.id)
    name = _slug(context.id if has_stem and not has_latin_letters else context.name)
    if not name[:1].isalpha() or name == RESERVED:
        name = f"context_{name}"
    return _shortened(name, _LONGEST_DEFAULT)


def distinct_names(contexts: Sequence[Context]) -> list[str]:
    """Each context's tool name. Contexts that share one gain a digest of their ids.

    None of them keeps the shared name, which a client may know as another's, unless it alone has
    that name as its `tool_name`.
    """
    names = [tool_name(context) for context in contexts]
    users = Counter(names)
    claims = Counter(context.tool_name for context in contexts)
    distinct = []
    for context, name in zip(contexts, names, strict=True):
        owns_name = context.tool_name == name and claims[name] == 1
        if users[name] == 1 or owns_name:
            distinct.append(name)
        else:
            distinct.append(_with_digest(name, context.id or context.name))
    return distinct


def keep_tool_name(before: Context, after: Context) -> Context:
    """`after`, with the old tool name written down if renaming a saved context would change it."""
    is_written = before.tool_name or after.tool_name
    if is_written or not before.id or tool_name(before) == tool_name(after):
        return after
    return replace(after, tool_name=tool_name(before))


def spells(name: str, context_name: str) -> bool:
    """Whether a tool name holds all of a context's name, with nothing transliterated."""
    return name == _slug(context_name) and not _foreign_letters(context_name)


def _foreign_letters(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text)
    return [letter for letter in plain if letter.isalnum() and not letter.isascii()]


def _slug(text: str) -> str:
    if _foreign_letters(text):
        text = "".join(map(_transliterated, unicodedata.normalize("NFKC", text)))
    letters = re.sub("['`’\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).lower())
    return "_".join(re.findall("[a-z0-9]+", letters))


def _transliterated(character: str) -> str:
    """Letters, their marks and digits in ASCII. A symbol is not spelled out."""
    from anyascii import anyascii

    is_symbol = unicodedata.category(character)[0] not in "LMN"
    return character if is_symbol else anyascii(character)


def _shortened(name: str, limit: int) -> str:
    """Cut between words, unless that would lose half of the room."""
    if len(name) > limit:
        last_gap = name.rfind("_", limit // 2, limit + 1)
        name = name[: last_gap if last_gap > 0 else limit]
    return name.rstrip("_")


def _with_digest(name: str, identity: str) -> str:
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]
    return f"{_shortened(name, _LONGEST_DEFAULT - _DIGEST_LENGTH - 1)}_{digest}"
