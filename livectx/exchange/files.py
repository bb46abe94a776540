"""livectx files: one definition, or several under `[[contexts]]`."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from livectx.call.mask import Mask
from livectx.definition import Context, dumps, from_table, secret_names, to_table
from livectx.definition.files import read_toml
from livectx.errors import DefinitionError
from livectx.exchange.offer import Item, Offer

_SEVERAL = "contexts"
_TEMPLATES = ("url", "headers", "body", "auth")


def read_definitions(text: str) -> Offer:
    """One unusable definition fails them all."""
    table = read_toml(text)
    if list(table) != [_SEVERAL]:
        contexts = [from_table(table)]
    elif (
        isinstance(tables := table[_SEVERAL], list)
        and tables
        and all(isinstance(part, dict) for part in tables)
    ):
        contexts = [_numbered(number, part) for number, part in enumerate(tables, 1)]
    else:
        raise DefinitionError(f"Write [[{_SEVERAL}]], with two brackets, above each definition.")
    return Offer("livectx", [Item(context.name, context.name, context) for context in contexts])


def _numbered(number: int, table: dict[str, Any]) -> Context:
    try:
        return from_table(table)
    except DefinitionError as error:
        raise DefinitionError(
            f"Definition {number} ({table.get('name', 'no name')}): {error}"
        ) from None


def shareable(context: Context, held: Mapping[str, str]) -> Context:
    """The context without the value of any secret, even one that was typed into its path, Notes or function."""
    secrets = {**held, **context.pasted}
    mask = Mask.for_writing(secrets)

    def cleaned(value: Any, *, is_template: bool) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item, is_template=is_template) for key, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item, is_template=is_template) for item in value]
        if not isinstance(value, str) or (masked := mask(value)) == value:
            return value
        for name in secrets if is_template else ():
            masked = masked.replace(f"***{name}***", f"${{{name}}}")
        return masked

    table = to_table(context)
    clean = {key: cleaned(value, is_template=key in _TEMPLATES) for key, value in table.items()}
    return replace(context if clean == table else from_table(clean), pasted={})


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
