"""Token counts in o200k_base: exact for recent OpenAI models, an estimate for other families."""

import re
from collections.abc import Sequence
from functools import cache

import toktok

ENCODING = "o200k_base"
_SHORTEST_SHARED = 100
_WORDS = re.compile(r"(?<=[^\W\d_]) [^\W\d_](?:.*[^\W\d_])?(?= [^\W\d_])", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")


@cache
def load_vocabulary() -> None:
    """The first count takes a good part of a second. This has it happen at a better moment."""
    count_each([])


def count_tokens(text: str) -> int:
    """The number of o200k_base tokens in `text`."""
    return count_each([text])[0]


def count_each(texts: Sequence[str], threads: int = 1) -> list[int]:
    """The token count of each text; much quicker than a call per text."""
    try:
        return list(toktok.batch_count(texts, ENCODING, threads=threads))
    except UnicodeEncodeError:
        return count_each([well_formed(text) for text in texts])


def is_mostly_prose(text: str) -> bool:
    """Whether this JSON is mostly long strings."""
    return len(text) > _SHORTEST_SHARED * text.count('"')


def count_both(text: str, respaced: str) -> tuple[int, int]:
    """The counts of one JSON document as it is spaced in two ways. Long strings are counted once.

    A token never spans the gap before a space between two words, so the words from one such gap
    to another can be taken out of both texts and counted apart.
    """
    pieces, other_pieces = text.split('"'), respaced.split('"')
    shared = []
    for index, (piece, other) in enumerate(zip(pieces, other_pieces, strict=False)):
        words = _WORDS.search(piece) if len(piece) > _SHORTEST_SHARED and piece == other else None
        if words:
            shared.append(words[0])
            pieces[index] = other_pieces[index] = piece[: words.start()] + piece[words.end() :]
    rests = ['"'.join(pieces), '"'.join(other_pieces)]
    first, second, *common = count_each([*rests, *shared], threads=2)
    return first + sum(common), second + sum(common)


def first_tokens(text: str, limit: int) -> str:
    """The longest start of `text` that has at most `limit` tokens."""
    return str(toktok.truncate(well_formed(text), max(limit, 0), ENCODING)[0])


def well_formed(text: str) -> str:
    """`text` with each lone surrogate, which UTF-8 cannot hold, replaced by U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
