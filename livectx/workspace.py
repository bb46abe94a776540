"""The front door. Pages, commands and the MCP server call this, and hold no logic of their own."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from msgspec.structs import replace

from livectx import background, definition, network
from livectx.call import QUERY_TOOL, CallOptions, Pipeline, Result
from livectx.call_log import CallLog, Named
from livectx.checks import CheckResult, run_checks
from livectx.connections import Connections
from livectx.definition import Context
from livectx.definition.keys import restore_key
from livectx.definition.model import Mode
from livectx.definition.tool import ToolSchema, tools
from livectx.errors import UsageError
from livectx.paths import default_home
from livectx.store import Store
from livectx.store.contexts import Broken, is_sample
from livectx.store.records import Caller

if TYPE_CHECKING:
    from livectx.chat import Chat
    from livectx.costs.service import Costs
    from livectx.demos import Demos
    from livectx.drafts import Drafts
    from livectx.evals import Evals, Report, Suite
    from livectx.evals.tuning import Tuning
    from livectx.exchange.service import Exchange
    from livectx.models import Models

Arguments = Mapping[str, Any] | None


class SecretUse(NamedTuple):
    name: str
    source: str | None
    """Where its value comes from; None if it is not set."""
    used_by: list[str]


class Workspace:
    """A folder of contexts, secrets and settings, with its call log. Threads may share one."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        samples: bool = True,
        env: str | None = None,
    ) -> None:
        """A new workspace starts with the sample contexts, unless `samples` is False.

        `env` is the environment of its connections: by default LIVECTX_ENV, and "" for none.
        """
        home = Path(path or default_home()).expanduser().resolve()
        environment = os.environ.get("LIVECTX_ENV", "") if env is None else env
        store = Store(home, samples=samples, environment=environment.strip())
        self._use(store, Pipeline(store), opened=self)

    def _use(self, store: Store, pipeline: Pipeline, opened: "Workspace") -> None:
        self.path = store.home
        self.env = store.environment
        self.store = store
        self.secrets = store.secrets
        self.settings = store.settings
        self.keys = store.client_keys
        self.connections = Connections(store)
        self.calls = CallLog(store)
        self.pipeline = pipeline
        self._opened = opened

    def in_environment(self, env: str) -> Self:
        """This workspace with another environment. They share workers, tokens, chats and drafts."""
        store = self.store.in_environment(env.strip())
        view = object.__new__(type(self))
        view._use(store, self.pipeline.using(store), self._opened)
        return view

    def __reduce__(self) -> tuple[Callable[[Path], Self], tuple[Path]]:
        """Sent to another process, it opens the same folder there, in the same environment."""
        return partial(type(self), env=self.env), (self.path,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the JavaScript workers, and close the connections and the database."""
        background.run(self.pipeline.close())
        self.store.close()

    # Definitions

    def contexts(self) -> list[Context]:
        """Every usable context, by name."""
        return self.store.contexts.all()

    def scan(self) -> tuple[list[Context], list[Broken]]:
        """The contexts, and the definition files that cannot be used."""
        return self.store.contexts.scan()

    def get(self, context: Named) -> Context:
        """The context of this name, in any letter case. Raises NotFoundError."""
        return self.store.contexts.get(context) if isinstance(context, str) else context

    def by_id(self, context_id: str) -> Context | None:
        return self.store.contexts.by_id(context_id)

    def resolved(self, context: Named) -> Context:
        """The context as it is called: with its connection's keys for this environment."""
        return self.store.resolved(self.get(context))

    def is_sample(self, context: Context) -> bool:
        """Whether it came with the workspace, and still calls the sample API."""
        return is_sample(context)

    def load(self, path: str | os.PathLike[str]) -> Context:
        """A definition file from anywhere, to call without saving it."""
        return self.store.contexts.load(Path(path))

    def add(self, **fields: Any) -> Context:
        """Save a new context from the keys of a definition file."""
        return self.save(definition.from_table(fields))

    def update(self, context: Named, **fields: Any) -> Context:
        """Change some keys of a saved context, and leave the rest as on disk. None resets a key."""
        current = self.get(context) if isinstance(context, str) else self.by_id(context.id)
        if not current:
            raise UsageError("That context was deleted, or its file can no longer be read.")
        table = definition.to_table(current) | fields
        table = {key: value for key, value in table.items() if value is not None}
        return self.save(definition.from_table(table, of=current))

    def save(self, context: Context, *, overwrite: bool = False) -> Context:
        """Raises ConflictError if the name is taken or, unless `overwrite`, the file changed."""
        return self.store.save_context(context, overwrite=overwrite)

    def not_a_secret(self, context: Context, name: str) -> Context:
        """Undo the move of a pasted value to the secret store."""
        value = self.secrets.get(name)
        if value is None:
            raise UsageError(f"The secret {name} is no longer set.")
        saved = self.save(restore_key(context, name, value))
        if SecretUse(name, "workspace", []) in self.secret_uses():
            self.secrets.remove(name)
        return saved

    def duplicate(self, context: Named) -> Context:
        original = self.get(context)
        name = self.store.contexts.free_name(f"{original.name[:190]} copy")
        return self.save(replace(original, name=name, tool_name="", id="", revision=""))

    def delete(self, context: Named) -> None:
        """Remove the definition. Its calls stay in the log."""
        self.store.contexts.delete(self.get(context))

    def tool_schemas(
        self,
        contexts: Iterable[Named] | None = None,
        style: Literal["openai", "anthropic"] = "openai",
        *,
        query: bool = False,
    ) -> list[dict[str, Any]]:
        """Tools for a provider's API: these contexts or every Pull one, and perhaps the query."""
        offered: list[ToolSchema] = [*tools(self._chosen(contexts, "pull"), self.contexts())]
        if query:
            offered.append(QUERY_TOOL)
        return [tool.as_openai() if style == "openai" else tool.as_anthropic() for tool in offered]

    def secret_uses(self) -> list[SecretUse]:
        """Every secret that is set or that a context needs, by name."""
        sources = self.secrets.sources()
        users: dict[str, list[str]] = {name: [] for name in sources}
        for context in self.contexts():
            for name in set(definition.secret_names(context)) - set(context.pasted):
                users.setdefault(name, []).append(context.name)
        for connection in self.connections.all():
            for name in set(connection.secret_names) - set(connection.pasted):
                users.setdefault(name, []).append(connection.name)
        return [SecretUse(name, sources.get(name), users[name]) for name in sorted(users)]

    # Calls

    def call(
        self,
        context: Named,
        arguments: Arguments = None,
        *,
        message: str = "",
        caller: Caller = "python",
    ) -> Result:
        """Call a context and log it. A failed call is a result whose `ok` is False."""
        options = CallOptions(caller, message)
        return background.run(self.pipeline.call(self.get(context), _mapping(arguments), options))

    async def acall(
        self,
        context: Named,
        arguments: Arguments = None,
        *,
        message: str = "",
        caller: Caller = "python",
    ) -> Result:
        """`call`, for any running event loop."""
        options = CallOptions(caller, message)
        return await background.wait(
            self.pipeline.call(self.get(context), _mapping(arguments), options)
        )

    def call_tool(
        self, name: str, arguments: Arguments = None, *, message: str = "", scope: str = ""
    ) -> Result:
        """Make a model's call of a tool from `tool_schemas`. A query sees its own `scope` only."""
        given = _mapping(arguments)
        options = CallOptions(message=message, scope=f"python:{scope}" if scope else "")
        if name == QUERY_TOOL.name:
            return background.run(self.pipeline.query_held(given, options))
        for tool in tools(self.contexts()):
            if tool.name == name:
                call = self.pipeline.call(tool.context, tool.arguments(given), options)
                return background.run(call)
        raise UsageError(f"No context has the tool name '{name}'.")

    def push(
        self,
        contexts: Iterable[Named] | None = None,
        *,
        message: str = "",
        values: Mapping[str, Arguments] | None = None,
    ) -> list[Result]:
        """Call these contexts, or every Push one, at once. `values` holds arguments by name."""
        chosen = self._chosen(contexts, "push")
        given = {self.get(name).name: _mapping(value) for name, value in (values or {}).items()}
        options = CallOptions(message=message)

        async def together() -> list[Result]:
            calls = [self.pipeline.call(one, given.get(one.name, {}), options) for one in chosen]
            return await asyncio.gather(*calls)

        return background.run(together())

    def _chosen(self, contexts: Iterable[Named] | None, mode: Mode) -> list[Context]:
        if contexts is None:
            return [context for context in self.contexts() if context.mode == mode]
        return [self.get(contexts)] if isinstance(contexts, str) else list(map(self.get, contexts))

    def test(self, context: Named, arguments: Arguments = None, *, message: str = "") -> Result:
        """Test Connection: a logged call that passes the cache by. It works on an unsaved draft."""
        options = CallOptions("playground", message, fresh=True)
        return background.run(self.pipeline.call(self.get(context), _mapping(arguments), options))

    def query(self, result: Result, code: str, *, caller: Caller = "python") -> Result:
        """What JavaScript over `data`, the whole of a good result, gives. No request is sent."""
        if not result.ok:
            raise UsageError("That call failed, so it has no data to query.")
        context = self.by_id(result.context_id)
        if not result.processed and context:  # it came from the log
            result = self.reprocess(context, result)
        if not result.processed:
            raise UsageError("The data of that call is no longer stored. Make the call again.")
        return background.run(self.pipeline.query(code, result, CallOptions(caller)))

    def reprocess(self, context: Context, result: Result, message: str = "") -> Result:
        """What `context`, perhaps edited, makes of a result's response. Nothing is sent."""
        return background.run(self.pipeline.reprocess(context, result, message))

    def check(self, context: Named) -> list[CheckResult]:
        """Run the context's `[[checks]]`."""
        return background.run(run_checks(self.pipeline, self.get(context)))

    def evaluate(self, suite: "str | os.PathLike[str] | Suite", **options: Any) -> "Report":
        """Run a suite, by name or from a file, and wait. It takes the options of `evals.plan`."""
        return self.evals.start(self.evals.plan(suite, **options)).follow()

    def log(self, context: Named | None = None, limit: int = 20) -> list[Result]:
        """The latest calls, newest first, with any text that is still stored."""
        return self.calls.latest(context, limit)

    def trust(self, ca_file: str) -> None:
        """Trust this CA file besides the system's certificates; empty for none."""
        ca_file = ca_file.strip().strip('"')
        if ca_file:
            # Unlike Path.expanduser, this leaves the ~name of an unknown user as it is.
            ca_file = os.path.realpath(os.path.expanduser(ca_file))  # noqa: PTH111
            network.ssl_context(ca_file)
        self.settings.update(ca_file=ca_file)

    # The larger parts load on first use.

    @cached_property
    def models(self) -> "Models":
        from livectx.models import Models

        return Models(self.store)

    @cached_property
    def chat(self) -> "Chat":
        from livectx.chat import Chat

        if self is not self._opened:
            return self._opened.chat.using(self.store, self.pipeline)
        return Chat(self.store, self.pipeline)

    @cached_property
    def costs(self) -> "Costs":
        from livectx.costs.service import Costs

        return Costs(self.store, self.pipeline)

    @cached_property
    def demos(self) -> "Demos":
        from livectx.demos import Demos

        return Demos(self.store, self.chat, self.costs, self.evals)

    @cached_property
    def drafts(self) -> "Drafts":
        from livectx.drafts import Drafts

        if self is not self._opened:
            return self._opened.drafts.using(self.store, self.pipeline)
        return Drafts(self.store, self.pipeline)

    @cached_property
    def evals(self) -> "Evals":
        from livectx.evals import Evals

        if self is not self._opened:
            return self._opened.evals.using(self.store, self.pipeline)
        return Evals(self.store, self.pipeline)

    @property
    def tuning(self) -> "Tuning":
        from livectx.evals.tuning import Tuning

        return Tuning(self.store, self.pipeline, self.evals)

    @cached_property
    def exchange(self) -> "Exchange":
        from livectx.exchange.service import Exchange

        return Exchange(self.store, self.pipeline)


def _mapping(arguments: object) -> Mapping[str, Any]:
    if arguments is not None and not isinstance(arguments, Mapping):
        raise UsageError(
            'The arguments must be a mapping of names to values, such as {"city": "Seoul"}.'
        )
    return arguments or {}
