"""Finding personal values in text: e-mail addresses, and phone, card and registration numbers.

Digits alone are more often an id or a time. They count only in a number's usual grouping, with a
right check digit, or after a word that says what they are.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from livectx.shrink import jsontext

KINDS = {
    "email": "e-mail addresses",
    "phone": "phone numbers",
    "card": "card numbers",
    "kr_rrn": "Korean registration numbers",
}

Replace = Callable[[str, str, str], str]
"""From a kind, a value in its plainest form, and the value as written, to its stand-in."""

_AT = r"@|%40|&#0*64;|&#x0*40;|&commat;|\\u0040"
# Text may hold JSON, whose escapes are no part of the value that follows them.
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=\\u[0-9a-fA-F]{4})"
_NOT_IN_ESCAPE = r"(?!(?<=\\)(?:[nrt]|u[0-9a-f]{4}))"
_LETTER = r"a-z0-9\u00c0-\u024f"
_EMAIL = re.compile(
    rf"(?:(?<![{_LETTER}._+-]){_NOT_IN_ESCAPE}|{_AFTER_ESCAPE})"
    rf"(?!git@)[{_LETTER}][{_LETTER}._+'-]{{0,63}}(?:{_AT})(?:[a-z0-9-]{{1,63}}\.){{1,8}}"
    r"(?!(?:png|jpe?g|gif|webp|svg)\b)[a-z]{2,24}",
    re.IGNORECASE | re.ASCII,
)
_GAP = r"[-. \u00a0\u2010-\u2015\uff0d]"
_NUMBER = re.compile(
    rf"""(?=[\d+(])(?:
          (?<![A-Za-z\d/_])(?<![A-Za-z\d]-)(?<!\d[.:])         # not the end of a code or a path
        | {_AFTER_ESCAPE}
        | (?<![\d-])(?=01[016789]-\d{{3,4}}-|\d{{6}}-[1-4])     # plain enough anywhere
    )(?:
          (?P<grouped_card>\d{{4}}(?P<gap>{_GAP})(?:\d{{4}}(?P=gap)){{2}}\d{{4}}
                          | 3\d{{3}}{_GAP}\d{{6}}{_GAP}\d{{4,5}})
        | (?P<grouped_rrn>\d{{6}}[ ]?{_GAP}[ ]?[1-8]\d{{6}})
        | (?P<international>\+\d(?:[-. ()]{{0,2}}\d){{7,14}})
        | (?P<national>\(?0\d{{1,3}}\)?{_GAP}?\d{{3,4}}{_GAP}\d{{4}}
                      | (?:1{_GAP})?(?:\(\d{{3}}\)[ ]?|\d{{3}}[-.])\d{{3}}[-. ]\d{{4}}
                      | 0\d(?:[ .]\d\d){{4}} | 0\d{{4}}[ ]\d{{6}})
        | (?P<digits>\d{{9,19}})
    )(?![A-Za-z\d_]|[-.:]\d)""",
    re.VERBOSE,
)
_CARD = re.compile(r"(4\d|5[1-5]|2[2-7]|35|6[025])\d{14}|3[47]\d{13}")
_KOREAN_MOBILE = re.compile(r"01[016789]\d{7,8}")
_CUES = {
    "phone": re.compile(
        r"phone|mobile|\btel\b|\bfax|전화|연락처|휴대폰|핸드폰|電話", re.IGNORECASE
    ),
    "card": re.compile(r"card.?(no|num)|\bcard\b|\bpan\b|카드|カード", re.IGNORECASE),
    "kr_rrn": re.compile(r"rrn|resident|jumin|주민|등록번호", re.IGNORECASE),
}
_CUE_LENGTH = 20
_ID_FIELD = re.compile(r"(^|[_\W])(?i:ids?|ts|at|time\w*|date)$|[a-z](Ids?|ID|At|Time\w*|Date)$")
_MAY_BE_PERSONAL = re.compile(rf"\d\d.?\d\d|{_AT}")


def in_value(value: Any, kinds: Collection[str], replace: Replace, field: str = "") -> Any:
    """JSON data with its personal values replaced, in keys too."""
    if isinstance(value, str):
        return in_text(value, kinds, replace, field)
    if isinstance(value, dict):
        return {
            in_text(key, kinds, replace): in_value(item, kinds, replace, key)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [in_value(item, kinds, replace, field) for item in value]
    if isinstance(value, int | jsontext.Number):
        digits = jsontext.dumps(value) if not isinstance(value, int) else str(value)
        if len(digits) >= 9 and _named_by(field):
            replaced = in_text(digits, kinds, replace, field)
            return value if replaced == digits else replaced
    return value


def in_text(text: str, kinds: Collection[str], replace: Replace, field: str = "") -> str:
    """The text with its personal values replaced. `field` is the name that it stands under."""
    if not _MAY_BE_PERSONAL.search(text):
        return text

    def email(found: re.Match[str]) -> str:
        address = re.sub(_AT, "@", found[0])
        return replace("email", address.lower(), address)

    def number(found: re.Match[str]) -> str:
        kind, end = _classify(found, field)
        if kind not in kinds:
            return found[0]
        written = found[0][:end]
        digits = "".join(str(int(digit)) for digit in re.findall(r"\d", written))
        # The end of a phone number is the same in its national and international forms.
        return replace(kind, digits[-9:] if kind == "phone" else digits, written) + found[0][end:]

    if "email" in kinds and re.search(_AT, text):
        text = _EMAIL.sub(email, text)
    return _NUMBER.sub(number, text)


def count_personal(text: str) -> Counter[str]:
    """How many different values of each kind a text or JSON document holds."""
    found = set()

    def note(kind: str, value: str, written: str) -> str:
        found.add((kind, value))
        return ""

    in_value(jsontext.loads(text) if jsontext.is_json(text) else text, KINDS, note)
    return Counter(kind for kind, _ in found)


def _classify(found: re.Match[str], field: str) -> tuple[str, int]:
    """The kind of a number, or nothing, and how much of the match it takes."""
    from stdnum import luhn

    text = found[0]
    if found["international"]:
        return _international(text)
    digits = "".join(str(int(digit)) for digit in re.findall(r"\d", text))
    cue = _named_by(field) or _named_by(
        found.string[max(found.start() - _CUE_LENGTH, 0) : found.start()]
    )
    is_id = bool(_ID_FIELD.search(field)) and text == found.string
    kind = ""
    if found["grouped_card"]:
        kind = "card" if luhn.is_valid(digits) or cue == "card" else ""
    elif found["grouped_rrn"]:
        kind = "kr_rrn" if _starts_with_a_date(digits) else ""
    elif found["national"]:
        kind = "phone" if cue == "phone" or not is_id else ""
    elif cue or not is_id:
        kind = _bare_digits(digits, cue)
    return kind, len(text)


def _bare_digits(digits: str, cue: str) -> str:
    from stdnum import luhn
    from stdnum.kr import rrn

    if len(digits) == 13 and _starts_with_a_date(digits) and digits[6] in "12345678":
        # Numbers issued since October 2020 have no check digit. Times in milliseconds look alike.
        has_check_digit = rrn.calc_check_digit(digits[:12]) == digits[12]
        if cue == "kr_rrn" or (has_check_digit and not re.match("1[5-9]", digits)):
            return "kr_rrn"
    if len(digits) >= 13 and (cue == "card" or _CARD.fullmatch(digits)) and luhn.is_valid(digits):
        return "card"
    if _KOREAN_MOBILE.fullmatch(digits) or (cue == "phone" and len(digits) <= 12):
        return "phone"
    return ""


def _international(text: str) -> tuple[str, int]:
    from phonenumbers import Leniency, PhoneNumberMatcher

    for leniency in (Leniency.VALID, Leniency.POSSIBLE):
        for match in PhoneNumberMatcher(text, None, leniency):
            return "phone", match.end
    return "", 0


def _starts_with_a_date(digits: str) -> bool:
    return 1 <= int(digits[2:4]) <= 12 and 1 <= int(digits[4:6]) <= 31


def _named_by(words: str) -> str:
    spaced = words.replace("_", " ")
    return next((kind for kind, cue in _CUES.items() if cue.search(spaced)), "")
