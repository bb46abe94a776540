"""Noticing that a function is about to run on an error or a sign-in page in place of its data.

JavaScript gives `undefined` for a missing field, even of a string, so the result would be `{}`.
"""

import re

from livectx.call.decode import excerpt
from livectx.call.page_envelope import reports_error
from livectx.call.read import Data
from livectx.errors import CallError
from livectx.shrink import jsontext

_LONGEST_ERROR = 4000
_COMMENT_OR_STRING = re.compile(r""" //.* | "[^"\n]*" | '[^'\n]*' """, re.VERBOSE)
_USES_AS_TEXT = re.compile(
    r"typeof\W+data\b|\bdata\s*=[^=]|\bdata\??\.(split|match|trim|replace|sub|includes|starts)\w*\("
)
_USES_AS_JSON = re.compile(
    r"""(?<![\w$./])data\??\.(?!length\b)[\w$]++(?!\()    # data.field
    | (?<![\w$.])data(\?\.)?\[(\]|\d+\]\??\.[\w$]++(?!\())  # data["field"], data[0].field
    | \bdata\??\.(map|filter|find|flatMap|reduce|sort)\(
    | \}\s*=\s*data\b(?!\.)
    | (Object\.\w+|\blist)\(data\)""",
    re.VERBOSE,
)


def check_fields(code: str, data: Data) -> None:
    """Fail if the function reads fields of `data`, and got text or an error without any of them."""
    if data.is_json and (len(data.text) > _LONGEST_ERROR or not data.text.startswith("{")):
        return
    bare = _COMMENT_OR_STRING.sub("", code)
    if not _USES_AS_JSON.search(bare) or _USES_AS_TEXT.search(bare):
        return
    if not data.is_json:
        raise CallError(
            "The processing function expects JSON, but the response is text. "
            f"Check read_as, the URL and the sign-in. It says: {excerpt(data.text)}"
        )
    present = [name for name, value in jsontext.loads(data.text).items() if value is not None]
    is_read = any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code) for name in present)
    if not is_read and reports_error(data):
        raise CallError(f"The API reported an error: {excerpt(data.text)}")
