"""How a response in hand is read."""

from livectx.call import Result
from livectx.call.read import Data, read, suggest_format
from livectx.definition import Context
from livectx.definition.model import Format


def data_of(context: Context, result: Result) -> Data | None:
    """The `data` of this result, before any picks. Raises CallError if it cannot be read."""
    return read(result.response, context.read_as) if result.response else None


def suggested_format(context: Context, result: Result) -> Format | None:
    """A `read_as` that suits the response better than the context's own."""
    response = result.response
    if not response or response.status >= 300 or not response.text:
        return None
    if response.pages or response.is_read:
        return None
    suited = suggest_format(response)
    keeps_its_own = context.read_as in (suited, "text") or (suited == "auto" and result.ok)
    return None if keeps_its_own else suited
