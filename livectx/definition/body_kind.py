"""What kind of text a request body is, which decides how a value in it is escaped."""

import codecs
import re
from typing import Literal

from livectx.definition.model import Context
from livectx.definition.template import parse

BodyKind = Literal["json", "form", "xml", "text"]

CONTENT_TYPES: dict[BodyKind, str] = {
    "json": "application/json",
    "form": "application/x-www-form-urlencoded",
    "xml": "application/xml",
    "text": "text/plain; charset=utf-8",
}


def charset_of(content_type: str) -> str:
    """The codec that a body is sent in: the declared one, or else UTF-8."""
    found = re.search(r'charset="?([\w.:-]+)', content_type, re.IGNORECASE)
    name = found[1] if found else "utf-8"
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return "utf-8"
    return codecs.lookup(name).name


def body_kind(context: Context) -> BodyKind:
    declared = context.header("Content-Type").partition(";")[0].strip().lower()
    if not declared:
        return _undeclared_kind(context.body)
    if "json" in declared:
        return "json"
    if declared.endswith("xml"):
        return "xml"
    if declared != CONTENT_TYPES["form"]:
        return "text"
    # curl calls every body a form by default, and many APIs read JSON or XML under that label.
    if re.match(r'\s*(\{\s*"|\[\s*[{"])', context.body):
        return "json"
    if re.match(r"\s*<[\w?]", context.body):
        return "xml"
    return "form"


def _undeclared_kind(body: str) -> BodyKind:
    if body.lstrip().startswith(("{", "[")):
        return "json"
    if body.lstrip().startswith("<"):
        return "xml"
    if re.fullmatch(r"[\w.\[\]%-]+=\S*", parse(body).skeleton.strip()):
        return "form"
    return "text"
