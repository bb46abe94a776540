"""The variables and secrets that a context's templates use."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from livectx.definition.model import Context, Variable
from livectx.definition.template import Hole, Secret, Slot, parse


@dataclass(frozen=True)
class Input:
    """A variable, with all that the templates and its `[variables]` table say of it."""

    name: str
    spec: Variable
    hint: str
    in_template: bool
    optional: bool
    """Every place where it stands has a `?`, or it stands nowhere."""
    hidden: bool
    """It is computed or takes the paging cursor, so neither the model nor a person fills it."""

    @property
    def description(self) -> str:
        return self.spec.description or self.hint

    @property
    def required(self) -> bool:
        """Whether whoever calls is asked for it."""
        return (
            self.spec.default is None
            and not self.hidden
            and not (self.optional and self.in_template)
        )

    @property
    def sample(self) -> Any:
        """A value to start a test with, or None."""
        choices = (
            self.spec.default,
            self.spec.example,
            *(self.spec.enum[:1] if self.required else ()),
        )
        return next((value for value in choices if value is not None), None)


def request_holes(context: Context) -> Iterator[Hole]:
    for text in (context.url, *context.headers.values(), context.body):
        yield from parse(text).holes


def auth_holes(context: Context) -> Iterator[Hole]:
    if auth := context.auth:
        for text in (
            auth.user,
            auth.password,
            auth.token_url,
            auth.client_id,
            auth.client_secret,
            auth.scope,
        ):
            yield from parse(text).holes


def all_inputs(context: Context) -> list[Input]:
    """Every variable, hidden ones too: those in templates in their order, then those only declared."""
    slots: dict[str, list[Slot]] = {}
    for hole in request_holes(context):
        if isinstance(hole, Slot):
            slots.setdefault(hole.name, []).append(hole)
    cursor = context.pages.variable if context.pages else ""
    found = []
    for name in dict.fromkeys([*slots, *context.variables]):
        spec, places = context.variables.get(name, Variable()), slots.get(name, [])
        hint = next((slot.hint for slot in places if slot.hint), "")
        optional = all(slot.optional for slot in places)
        found.append(
            Input(name, spec, hint, bool(places), optional, bool(spec.compute) or name == cursor)
        )
    return found


def inputs(context: Context) -> list[Input]:
    """The variables that a model or a person fills."""
    return [item for item in all_inputs(context) if not item.hidden]


def secret_names(context: Context) -> list[str]:
    holes = (*request_holes(context), *auth_holes(context))
    return list(dict.fromkeys(hole.name for hole in holes if isinstance(hole, Secret)))
