"""livectx files: one definition, or several under `[[contexts]]`."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from livectx.call.mask import Mask, unmask
from livectx.definition import Context, dumps, from_table, secret_names, to_table
from livectx.definition.files import read_toml
from livectx.definition.keys import is_credential, may_hold_key
from livectx.definition.template import blanked
from livectx.errors import DefinitionError
from livectx.exchange.offer import Item, Offer

_SEVERAL = "contexts"
_TEMPLATES = ("url", "headers", "body", "auth")


def read_definitions(text: str) -> Offer:
    """One unusable definition fails them all."""
    table = read_toml(text)
    has_several = list(table) == [_SEVERAL]
    contexts = _several(table[_SEVERAL]) if has_several else [from_table(table)]
    return Offer("livectx", [Item(context.name, context.name, context) for context in contexts])


def _several(tables: object) -> list[Context]:
    if not tables or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise DefinitionError(f"Write [[{_SEVERAL}]], with two brackets, above each definition.")
    contexts = []
    for number, table in enumerate(tables, 1):
        try:
            contexts.append(from_table(table))
        except DefinitionError as error:
            name = table.get("name", "no name")
            raise DefinitionError(f"Definition {number} ({name}): {error}") from None
    return contexts


def shareable(context: Context, held: Mapping[str, str]) -> Context:
    """The context without any key, even one that was typed into its path, Notes or function."""
    secrets = {**held, **context.pasted}
    mask = Mask.for_writing(secrets)
    holes = {name: f"${{{name}}}" for name in secrets}

    def cleaned(value: Any, *, is_template: bool) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item, is_template=is_template) for key, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item, is_template=is_template) for item in value]
        if not isinstance(value, str):
            return value
        masked = mask(value)
        return unmask(masked, holes) if is_template and masked != value else masked

    table = to_table(context)
    clean = {key: cleaned(value, is_template=key in _TEMPLATES) for key, value in table.items()}
    if clean != table:
        context = from_table(clean)
    return replace(context, pasted={})


def key_warning(context: Context) -> str | None:
    """Where a shareable context still has something that looks like a key."""
    places = [key for key, value in to_table(context).items() if _looks_like_key(key, value)]
    if not places:
        return None
    return (
        f"'{context.name}' has a value in its {' and '.join(places)} that looks like a key. "
        "If it is one, store it as a secret and write ${NAME} there before you share this."
    )


def _looks_like_key(field: str, value: Any) -> bool:
    if isinstance(value, list):
        return any(_looks_like_key(field, item) for item in value)
    if isinstance(value, dict):
        # A variable's default and example are values of the field that it is named after.
        return any(
            _looks_like_key(field if key in ("default", "example") else key, item)
            for key, item in value.items()
        )
    if not isinstance(value, str):
        return False
    literal = blanked(value)
    return may_hold_key(literal) or ("\x00" not in literal and is_credential(field, literal))


def write_definitions(contexts: Sequence[Context]) -> str:
    names = sorted({name for context in contexts for name in secret_names(context)})
    head = f"# Secrets to set after importing this: {', '.join(names)}\n" if names else ""
    if len(contexts) == 1:
        return head + dumps(contexts[0])
    import tomlkit

    several = tomlkit.aot()
    for context in contexts:
        table = tomlkit.table()
        table.update(tomlkit.parse(dumps(context)))
        several.append(table)
    return head + tomlkit.dumps({_SEVERAL: several})
