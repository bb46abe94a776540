"""The one rule for what a key is. Definitions, imports, exports and the mask all ask here.

A field's name says how likely a key is, and the less it says, the more the value must look like
one: `password=oak` is a key, `key=PROJ-1234` is not, and 40 random characters are under any name.
"""

import re
from collections.abc import Mapping

from livectx.definition.address import URL
from livectx.definition.model import Context

SHORTEST = 8
"""Only a field such as `password` makes a key of a shorter value."""

# These are matched against a field's name in lower case, without punctuation.
_ALWAYS = re.compile(
    r""".*( authorization | authentication | cookie | password | passwd | passphrase | secret
          | credentials? | (api|access|secret|service|auth|private|subscription)key
          | (access|auth|api|private|refresh)token )
      | pwd | pass""",
    re.VERBOSE,
)
_NEVER = re.compile(
    r""".*( page | next | continuation | cursor | sync | max | start | idempotency | public
          | partition | row | cache | routing )(key|token)""",
    re.VERBOSE,
)
_TOKEN = re.compile(r".*(token|signature|jwt|auth|sessionid)|sig|bearer")
_KEY_OF_DATA = re.compile(
    r""".*( sort | order | group | project | issue | space | board | primary | foreign | search
          | location | object | product | item )key
      | code""",
    re.VERBOSE,
)
_KEY = re.compile(r".*key|appid|session")
_KEY_OF_CALLER = re.compile(r"(app|application|client|consumer|developer|license|user)?key|appid")
_IDENTIFIER = re.compile(
    r""".*( ids? | hash | sha\d* | digest | etag | match | nonce | state | cursor | after | before
          | next | page | offset | marker | address | wallet )""",
    re.VERBOSE,
)
_USER = re.compile(r"(.*_)?(USER|USERNAME|USER_NAME|USER_ID|LOGIN|EMAIL)(_\d+)?")

# These are matched against values.
_ISSUED = re.compile(
    r"""(?=.*\d) ( (sk|rk)[-_](?=.*[A-Za-z0-9]{20}) | gh[pousr]_ | github_pat_ | glpat- | hf_
                 | xox[abps]- | AIza | (bot)?\d{8,10}:AA ) [\w-]{20,}
      | AKIA[A-Z0-9]{16}
      | eyJ[\w-]+\.eyJ[\w-]+\.[\w-]+""",
    re.VERBOSE | re.ASCII,
)
_WORD = re.compile(r"[a-z]{1,15}|[A-Z]{1,15}|[a-z]{0,15}([A-Z][a-z]{1,15}){1,5}")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}", re.IGNORECASE)
_NUMBER = re.compile(
    r""" \d{1,8} | [A-Za-z]{1,2}\d{1,4} | \w{1,3}
       | \d{2,8}T\d{2,6}Z? | 20\d{8,12} | 1[5-9]\d{8}(\d{3})?  # times""",
    re.VERBOSE,
)
_SAYS_KEY = re.compile(r"key(?!word|board|note)|token|secret|passw", re.IGNORECASE)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def is_credential(field: str, value: str | None = None) -> bool:
    """Whether a header, parameter or field holds a key. Without a value, its name decides."""
    name = re.sub(r"[\W_]", "", field).lower()
    if _NEVER.fullmatch(name):
        return False
    is_always = bool(_ALWAYS.fullmatch(name))
    # Headers and environment variables, as in X-Shop-Key and SHOP_KEY, seldom hold data.
    is_setting = field.lower().endswith("-key") or field.endswith("_KEY")
    is_token = bool(_TOKEN.fullmatch(name)) or (is_setting and not _KEY_OF_DATA.fullmatch(name))
    if value is None:
        return is_always or is_token or bool(_KEY_OF_CALLER.fullmatch(name))
    if is_always:
        return value.lower() not in ("", "true", "false", "null")
    if len(value) < SHORTEST:
        return False
    if is_token:
        return bool(_SAYS_KEY.search(value)) or not _is_word(value)
    if _KEY_OF_DATA.fullmatch(name):
        is_long_code = re.fullmatch(r"[\w+/=%.-]{20,}", value) and not _UUID.fullmatch(value)
        return bool(is_long_code) and not _is_readable(value)
    if _KEY.fullmatch(name):
        return bool(_SAYS_KEY.search(value)) or not _is_readable(value)
    return is_issued(value) or (_is_random(value) and not _IDENTIFIER.fullmatch(name))


def is_issued(value: str) -> bool:
    """Whether it has the format of a well-known service's keys, or is a JSON Web Token."""
    return bool(_ISSUED.fullmatch(value))


def is_recognisable(name: str, value: str) -> bool:
    """Whether text that holds this secret's value gives a key away, and is no coincidence."""
    if len(value) < SHORTEST:
        return False
    if _USER.fullmatch(name):
        return _is_key_as_user(value)
    if _is_word(value) and not _SAYS_KEY.search(value):
        return False
    return is_credential(name, value) or is_credential("key", value)


def may_hold_key(text: str) -> bool:
    """Whether free text, such as a path or a function, has a long code that could be a key."""
    for word in re.findall(r"[\w.:-]{20,}", text, re.ASCII):
        if is_issued(word):
            return True
        for run in re.findall(r"[A-Za-z0-9]{20,}", word):
            if not run.isalpha() and not run.isdecimal():
                return True
    return False


def user_is_key(user: str, password: str) -> bool:
    """Many APIs take their key as the user, beside no password or a fixed word such as `X`."""
    return password.lower() in ("", "x") or _is_key_as_user(user)


def user_names(context: Context, secrets: Mapping[str, str]) -> set[str]:
    """Those of a call's secrets that only say who signs in, beside a password."""
    auth = context.auth
    if auth:
        user = auth.user or auth.client_id
        password = auth.password or auth.client_secret
    else:
        address = URL.match(context.url)
        assert address is not None  # every group may be empty
        user, _, password = (address["user"] or "").partition(":")
    for name, value in secrets.items():
        password = password.replace(f"${{{name}}}", value)
    users = {name for name in secrets if f"${{{name}}}" in user}
    names = {name for name in users if not user_is_key(secrets[name], password)}
    called_user = {name for name in secrets if _USER.fullmatch(name)}
    if called_user != set(secrets):
        names |= {name for name in called_user - users if not _is_key_as_user(secrets[name])}
    return names


def _is_key_as_user(user: str) -> bool:
    return bool(re.fullmatch(r"[\w=+/-]{16,}", user)) and not _is_readable(user)


def _is_word(text: str) -> bool:
    return bool(_WORD.fullmatch(text)) and not _UNPRONOUNCEABLE.search(text)


def _is_readable(value: str) -> bool:
    """Whether it is made of words and numbers, as `PROJ-1234` and `reports/2026-q1.pdf` are."""
    parts = re.findall(r"[A-Za-z0-9]+", re.sub(r"%[0-9A-Fa-f]{2}", " ", value))
    return all(_is_word(part) or _NUMBER.fullmatch(part) for part in parts)


def _is_random(value: str) -> bool:
    """Whether it is a long run in which letters of both cases and digits keep changing places."""
    value = re.sub(r"(?i)%(2B|2F|3D)", "=", value)
    if not re.fullmatch(r"[\w+/=-]{32,200}", value, re.ASCII) or _is_readable(value):
        return False
    runs = re.findall(r"[a-z]+|[A-Z]+|[0-9]+", value)
    is_hexadecimal = re.fullmatch(r"(0x)?[0-9A-Fa-f-]+", value)
    is_mixed = value not in (value.lower(), value.upper())
    return is_mixed and not is_hexadecimal and len(runs) > len(value) * 0.45
