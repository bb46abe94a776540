"""What a source holds, before anything is saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from livectx.definition import Connection, Context
from livectx.errors import NotFoundError, UsageError

MAX_BYTES = 32_000_000
TOO_LARGE = f"The file is over the limit of {MAX_BYTES // 10**6} MB for an import."


class Unsupported(UsageError):
    """One command or operation cannot be a context. Its message is the reason."""


@dataclass(frozen=True)
class Item:
    """A curl command, an operation or a definition: a context, or the reason why it is none."""

    id: str
    name: str
    context: Context | None = None
    reason: str = ""
    notices: tuple[str, ...] = ()
    """What a person should know before they use it."""
    route: str = ""
    """An operation's method and path, such as `GET /pets`."""
    keywords: str = ""


@dataclass(frozen=True)
class Offer:
    kind: Literal["curl", "openapi", "livectx"]
    items: list[Item]
    title: str = ""
    servers: tuple[str, ...] = ()
    """The addresses that an OpenAPI document gives for its API."""
    needs_base_url: bool = False
    """Operations were skipped because the document does not say where its API is."""
    connections: tuple[Connection, ...] = ()
    """Those that livectx files carry, or the one made of an OpenAPI document's servers."""

    @property
    def contexts(self) -> list[Context]:
        return [item.context for item in self.items if item.context]

    @property
    def skipped(self) -> list[Item]:
        return [item for item in self.items if not item.context]

    def search(self, query: str) -> list[Item]:
        """The items that hold every word of `query` in their id, name, route, tags or summary."""
        wanted = query.casefold().split()
        found = []
        for item in self.items:
            text = f"{item.id} {item.name} {item.route} {item.keywords}".casefold()
            if all(word in text for word in wanted):
                found.append(item)
        return found

    def pick(self, ids: Iterable[str]) -> list[Item]:
        """The items of these ids, routes or names."""
        from difflib import get_close_matches

        known = {
            key.casefold(): item
            for item in reversed(self.items)
            for key in (item.name, item.route, item.id)
        }
        known |= {item.id: item for item in self.items}
        picked = {}
        for wanted in ids:
            item = known.get(wanted) or known.get(wanted.casefold())
            if not wanted or not item:
                near = get_close_matches(wanted, [item.id for item in self.items], n=1)
                advice = (
                    f"Did you mean '{near[0]}'?" if near else "Choose from the document's list."
                )
                raise NotFoundError(f"There is no operation '{wanted}'. {advice}")
            picked[item.id] = item
        return list(picked.values())
