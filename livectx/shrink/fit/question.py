"""What was asked: its words, dates and numbers, and the kind of answer that it wants."""

import datetime
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from livectx.shrink.fit import language
from livectx.shrink.fit.dates import find_dates
from livectx.shrink.fit.language import HAN, HANGUL, HIRAGANA, KATAKANA, LETTER, STOP_WORDS

_LONGEST_QUESTION = 2000
_MOST_TERMS = 32
_WORD = re.compile(
    rf"\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|{LETTER}+(?:[-./:@+]{LETTER}+)*"
    rf"|[{HANGUL}]+|[{HAN}]+|[{KATAKANA}]+"
)
_NUMBER = re.compile(rf"(?<!{LETTER})(?<![.-])(-?\d+(?:,\d{{3}})*(?:\.\d+)?)(?![.-]?{LETTER})")
_MULTIPLIERS = {"천": 1000, "千": 1000, "만": 10**4, "万": 10**4, "억": 10**8, "億": 10**8}
_PAGING_WORDS = {"limit", "page", "size", "count", "offset", "max", "top", "rows", "sort", "format"}
_BETWEEN_NAME_AND_VALUE = re.compile(
    "a|above|are|at|below|greater|higher|is|least|less|lower|more|most|of|over|than|the|under|was"
)
_INTENTS = [
    language.COUNT,
    language.SUM,
    language.MEAN,
    language.HIGHEST,
    language.LOWEST,
    language.EXTREME,
    language.OVERVIEW,
    language.RECENCY,
]


@dataclass(frozen=True)
class Question:
    """The user's message, a Pull call's arguments, and the user's message before this one.

    `today` gives "tomorrow" and "last month" their meaning.
    """

    message: str = ""
    arguments: Mapping[str, object] = field(default_factory=dict)
    earlier: str = ""
    today: datetime.date | None = None

    @property
    def text(self) -> str:
        return f"{self.message}\n{self.argument_text}"

    @property
    def argument_text(self) -> str:
        """The arguments that say what is wanted, rather than how much of it."""
        lines = []
        for name, value in self.arguments.items():
            values = value if isinstance(value, list) else [value]
            if _PAGING_WORDS.isdisjoint(language.name_words(name)):
                lines += [str(item) for item in values if type(item) in (str, int, float)]
        return "\n".join(lines)


@dataclass(frozen=True)
class Term:
    """A word to look for. `is_name` if it is written like a name or an id; a date has `iso`."""

    start: int
    end: int
    text: str
    is_name: bool = False
    iso: str = ""

    @cached_property
    def forms(self) -> list[tuple[str, re.Pattern[str]]]:
        """What to look for, best first: a piece that any match holds, and the pattern."""
        if self.iso:
            return [(form, re.compile(re.escape(form))) for form in (self.text, self.iso)]
        if re.match(f"[{HANGUL}]", self.text):
            return [(stem, re.compile(stem)) for stem in language.korean_stems(self.text)]
        if not re.match(LETTER, self.text):
            return [(self.text, re.compile(self.text))]
        piece = self.text
        ending = r"(?!\.\d)"
        if piece.isalpha() and not self.is_name:
            piece = language.stem(piece)
            ending = "(?:[a-z]?(?:s|es|ed|ing)|e|y|ly|ers?|ions?|ments?)?"
        # The piece stands first, because a pattern that starts with a literal is much quicker.
        literal = re.escape(piece)
        return [(piece, re.compile(f"{literal}(?<!{LETTER}{literal}){ending}(?!{LETTER})"))]

    def is_in(self, folded: str) -> bool:
        return any(piece in folded and pattern.search(folded) for piece, pattern in self.forms)

    def pairs(self) -> list["Term"]:
        """Each two neighbouring characters of a run of kanji, which may be several words."""
        if len(self.text) < 3 or not re.match(f"[{HAN}]", self.text):
            return []
        starts = range(len(self.text) - 1)
        return [Term(self.start, self.end, self.text[start : start + 2]) for start in starts]


@dataclass(frozen=True)
class NumberMention:
    start: int
    end: int
    value: Decimal


class Query:
    """A question taken apart. Positions are those of `text`, its folded form."""

    def __init__(self, question: str, today: datetime.date | None) -> None:
        if len(question) > _LONGEST_QUESTION:
            half = _LONGEST_QUESTION // 2
            question = f"{question[:half]}\n{question[-half:]}"
        self.typed = language.normalize(question.strip())
        self.text = self.typed.lower()
        self.dates = find_dates(self.text, today) if self.text else []
        self.numbers = list(self._numbers())
        self.terms = self._terms()
        self._words = set(_WORD.findall(self.text)) | set(language.name_words(self.typed))
        self._stems = {language.stem(word) for word in self._words - STOP_WORDS}
        self._implied = [
            name
            for wording, names in language.IMPLIED_FIELDS
            if re.search(wording, self.text)
            for name in names.split()
        ]

        self.wants_link = self.says(language.LINK)
        self.wants_count = self.says(language.COUNT)
        self.wants_sum = self.says(language.SUM)
        self.wants_mean = self.says(language.MEAN)
        self.wants_highest = self.says(language.HIGHEST)
        self.wants_lowest = self.says(language.LOWEST)
        if self.says(language.EXTREME) and not self.wants_extreme:
            self.wants_highest = self.wants_lowest = True

    @property
    def wants_extreme(self) -> bool:
        return self.wants_highest or self.wants_lowest

    @property
    def wants_figure(self) -> bool:
        return self.wants_count or self.wants_sum or self.wants_mean or self.wants_extreme

    def says(self, wording: re.Pattern[str]) -> bool:
        """Whether the question has this wording, other than in `temp_min` or "last month"."""
        return any(not self._is_part_of_more(found) for found in wording.finditer(self.text))

    def _is_part_of_more(self, found: re.Match[str]) -> bool:
        if any(date.start <= found.start() < date.end for date in self.dates):
            return True
        return found[0] in ("min", "max") and not re.search(
            r"(?:\A|\b(?:the|its|and|is|s) )\Z", self.text[: found.start()]
        )

    def _numbers(self) -> Iterator[NumberMention]:
        for found in _NUMBER.finditer(self.text):
            value = Decimal(found[1].replace(",", ""))
            end = found.end()
            if self.text[end : end + 1] in _MULTIPLIERS:
                value *= _MULTIPLIERS[self.text[end]]
                end += 1
            yield NumberMention(found.start(), end, value)

    def _terms(self) -> list[Term]:
        text = self.text
        for wording in _INTENTS:
            text = wording.sub(lambda found: " " * len(found[0]), text)
        terms: dict[str, Term] = {}
        for found in _WORD.finditer(text):
            word = found[0]
            is_name = self.is_written_as_name(found.start(), found.end())
            if self._is_worth_finding(found):
                terms.setdefault(word, Term(found.start(), found.end(), word, is_name))
        names_first = sorted(terms.values(), key=lambda term: not term.is_name)
        return names_first[:_MOST_TERMS]

    def _is_worth_finding(self, found: re.Match[str]) -> bool:
        word = found[0]
        if word in STOP_WORDS or language.KOREAN_STOP_WORD.match(word):
            return False
        before = self.text[found.start() - 1 : found.start()]
        if re.match(f"[{HANGUL}]", word) and re.match(LETTER, before):
            return False  # a particle or a counter on a Latin word or a number
        return len(word) > 1 or (word.isalpha() and self.is_written_as_name(*found.span()))

    def is_written_as_name(self, start: int, end: int) -> bool:
        """Whether the word has a digit, or a capital that does not just start a sentence."""
        word = self.typed[start:end]
        if re.search(r"\d", word):
            return True
        starts_sentence = self.typed[:start].rstrip(" ")[-1:] in ("", ".", "?", "!")
        if starts_sentence:
            word = word[1:]
        return word != word.lower() and word != "I"

    def places_of(self, value: str) -> Iterator[tuple[int, int]]:
        """Where a folded value stands in the question as whole words, particles aside."""
        for found in re.finditer(_edges(value), self.text):
            yield found.span()

    def naming(self, words: list[str]) -> float:
        """How clearly the question names a field of these words: from 0, to 1 for in full."""
        meant = [word for word in words if word not in STOP_WORDS]
        if not meant or not self.text:
            return 0
        said = sum(map(self._says_word, meant))
        if said:
            return (said + len(meant)) / (2 * len(meant)) + said / 100
        implied = any(_alike(word, name) for word in meant for name in self._implied)
        return 0.4 / len(meant) if implied else 0

    def _says_word(self, word: str) -> bool:
        if not word.isascii():
            return word in self.text
        return word in self._words or any(_alike(language.stem(word), stem) for stem in self._stems)

    def stands_beside(self, words: list[str], start: int, end: int) -> bool:
        """Whether one of these words is the nearest to a place, as `net` is in "net is us"."""
        before = _WORD.findall(self.text[:start])
        meant_before = [word for word in before if not _BETWEEN_NAME_AND_VALUE.fullmatch(word)]
        neighbours = meant_before[-1:] + _WORD.findall(self.text[end:])[:1]
        return any(
            _alike(language.stem(word), language.stem(neighbour))
            for word in words
            for neighbour in neighbours
        )

    def is_negated(self, start: int, end: int) -> bool:
        before = language.NEGATION_BEFORE.search(self.text[:start])
        return bool(before or language.NEGATION_AFTER.match(self.text, end))

    def operator_at(self, start: int, end: int) -> str:
        """The comparison that a number or a date stands in: `>` in "over 5". By default, `=`."""
        before = self.text[:start]
        if re.search(r"\b(?:between|from) .{1,30} (?:and|to) \W?\Z", before):
            return "<="
        for operator, words_before, words_after in language.COMPARISONS:
            if re.search(rf"(?<![a-z])(?:{words_before}) ?[$€£¥₩]?\Z", before):
                if before.endswith("from ") and not re.match(" (?:to|until)", self.text[end:]):
                    return "="
                return operator
            if re.match(rf"[^\s\d]{{0,2}}? ?(?:{words_after})", self.text[end:]):
                return operator
        return "="


def _alike(word: str, other: str) -> bool:
    """Whether the words are the same, or one is short for the other, as `mag` is."""
    shorter, longer = sorted((word, other), key=len)
    if len(shorter) < 3 and shorter.isascii():
        return word == other
    return longer.startswith(shorter)


def _edges(value: str) -> str:
    """A pattern for the value that does not match inside a longer word or number."""
    before = after = ""
    if re.match(LETTER, value[0]):
        before = rf"(?<!{LETTER})(?<!\d[-.:/])"
    if re.match(LETTER, value[-1]):
        after = rf"(?!{LETTER}|[-.:/]\d)"
    if value.isalpha() and value.isascii() and len(value) >= 3:
        after = f"(?:s|es|ed|ing|n?y)?{after}"
    if re.match(f"[{HANGUL}]", value[0]):
        before = f"(?<![{HANGUL}])"
    if re.match(f"[{HANGUL}]", value[-1]):
        after = f"(?=[{language.KOREAN_ENDING_STARTS}]|[^{HANGUL}]|\\Z)"
    for script, longest in ((HAN, 1), (HIRAGANA, 2), (KATAKANA, 99)):
        if re.fullmatch(f"[{script}]{{1,{longest}}}", value):
            before, after = f"(?<![{script}])", f"(?![{script}])"
    return before + re.escape(value) + after
