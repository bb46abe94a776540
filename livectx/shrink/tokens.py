"""Token counts in o200k_base: exact for recent OpenAI models, an estimate for other families."""

import re
from collections.abc import Sequence
from functools import cache

import toktok

ENCODING = "o200k_base"
_SURROGATE = re.compile("[\ud800-\udfff]")


@cache
def load_vocabulary() -> None:
    """The first count takes a good part of a second. This has it happen at a better moment."""
    count_each([])


def count_tokens(text: str) -> int:
    """The number of o200k_base tokens in `text`."""
    return count_each([text])[0]


def count_each(texts: Sequence[str]) -> list[int]:
    """The token count of each text; much quicker than a call per text."""
    try:
        return list(toktok.batch_count(texts, ENCODING, threads=1))
    except UnicodeEncodeError:
        return count_each([well_formed(text) for text in texts])


def first_tokens(text: str, limit: int) -> str:
    """The longest start of `text` that has at most `limit` tokens."""
    return str(toktok.truncate(well_formed(text), max(limit, 0), ENCODING)[0])


def well_formed(text: str) -> str:
    """`text` with each lone surrogate, which UTF-8 cannot hold, replaced by U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
