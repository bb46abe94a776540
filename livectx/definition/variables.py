"""The variables and secrets that a context's templates use."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from livectx.definition import auth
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
        if self.hidden or self.spec.default is not None:
            return False
        return not (self.optional and self.in_template)

    @property
    def sample(self) -> Any:
        """A value to start a test with, or None."""
        if self.spec.default is not None:
            return self.spec.default
        if self.spec.example is None and self.spec.enum and self.required:
            return self.spec.enum[0]
        return self.spec.example


def request_holes(context: Context) -> Iterator[Hole]:
    for text in (context.url, *context.headers.values(), context.body):
        yield from parse(text).holes
    if context.follow:  # its variables are filled from the response
        yield from (hole for hole in parse(context.follow.url).holes if isinstance(hole, Secret))


def auth_holes(context: Context) -> Iterator[Hole]:
    if context.auth:
        for _, text in auth.templates(context.auth):
            yield from parse(text).holes


def all_inputs(context: Context) -> list[Input]:
    """Every variable, hidden ones too: first those in templates, then those only declared."""
    slots: dict[str, list[Slot]] = {}
    for hole in request_holes(context):
        if isinstance(hole, Slot):
            slots.setdefault(hole.name, []).append(hole)
    cursor = context.pages.variable if context.pages else ""
    found = []
    for name in dict.fromkeys([*slots, *context.variables]):
        spec = context.variables.get(name, Variable())
        places = slots.get(name, [])
        item = Input(
            name,
            spec,
            hint=next((slot.hint for slot in places if slot.hint), ""),
            in_template=bool(places),
            optional=all(slot.optional for slot in places),
            hidden=bool(spec.compute) or name == cursor,
        )
        found.append(item)
    return found


def inputs(context: Context) -> list[Input]:
    """The variables that a model or a person fills."""
    return [item for item in all_inputs(context) if not item.hidden]


def secret_names(context: Context) -> list[str]:
    holes = (*request_holes(context), *auth_holes(context))
    return list(dict.fromkeys(hole.name for hole in holes if isinstance(hole, Secret)))
