"""The one place where a context and its connection become a flat context, ready to be called."""

from contextlib import suppress

from msgspec.structs import replace

from livectx.definition import address, auth
from livectx.definition.connection import DEFAULT, Connection, merged_headers
from livectx.definition.keys import free_name, rename_secrets, url_origins
from livectx.definition.model import Context, Resolution, name_key
from livectx.definition.validation import under_base
from livectx.errors import DefinitionError


def resolve(context: Context, connection: Connection, environment: str) -> Context:
    """The context with what it gets from its connection. One that cannot work has a `problem`."""
    try:
        environment = _environment_of(connection, environment)
        shared = connection.shared[environment]
        flat = _with_rules(_with_server(context, connection, shared), shared)
    except DefinitionError as error:
        return unresolved(_with_rules(context, connection.shared[DEFAULT]), str(error), environment)
    resolution = Resolution(
        environment,
        counted_as=f"connection:{connection.id}:{name_key(environment)}",
        max_calls_per_day=shared.max_calls_per_day,
        max_calls_per_month=shared.max_calls_per_month,
        fingerprint=context.fingerprint,
    )
    return replace(flat, resolution=resolution)


def in_each_environment(context: Context, connection: Connection | None) -> list[Context]:
    if not connection:
        return [context]
    return [resolve(context, connection, environment) for environment in connection.shared]


def unresolved(context: Context, problem: str, environment: str) -> Context:
    """The context, marked so that its calls fail with `problem`."""
    return replace(context, resolution=Resolution(environment, problem=problem))


def _environment_of(connection: Connection, chosen: str) -> str:
    """The chosen environment as the connection spells it. It never falls back to another."""
    if not connection.environments:
        return DEFAULT
    for name, shared in connection.shared.items():
        if name_key(name) == name_key(chosen) and shared.url:
            return name
    lack = f"has no environment '{chosen}'" if chosen else "needs an environment to be chosen"
    raise DefinitionError(
        f"The connection '{connection.name}' {lack}, so nothing was sent. "
        f"Its environments are: {', '.join(connection.environments)}."
    )


def _with_rules(context: Context, shared: Context) -> Context:
    """A context can add to its connection's `redact` and `local_only`, and cannot undo them."""
    return replace(
        context,
        redact=list(dict.fromkeys(shared.redact + context.redact)),
        local_only=context.local_only or shared.local_only,
        charset=context.charset or shared.charset,
        timeout_seconds=(context if context.has_own_timeout else shared).timeout_seconds,
    )


def _with_server(context: Context, connection: Connection, shared: Context) -> Context:
    """The connection's address, headers and sign-in, unless the context calls another server."""
    if not address.is_relative(context.url) and not _is_on(context, shared):
        if any(_is_on(context, other) for other in connection.shared.values()):
            raise DefinitionError(
                f"This URL names a server of '{connection.name}' that belongs to another "
                "environment, so nothing was sent. Write it as a path, such as /search."
            )
        if context.auth and address.is_relative(auth.sign_in_url(context.auth)):
            raise DefinitionError("This context calls another server: write its sign-in's URL out.")
        return context
    context = _with_keys_apart(context, connection)
    headers, sign_in = shared.headers, shared.auth
    if context.auth:
        sign_in = context.auth
        replaced = auth.exclusive_headers(context.auth)
        headers = {name: text for name, text in headers.items() if name.lower() not in replaced}
    elif sign_in and any(map(context.header, auth.exclusive_headers(sign_in))):
        sign_in = None
    flat = replace(
        context,
        headers=merged_headers(headers, context.headers),
        auth=sign_in,
        pasted=context.pasted | connection.pasted,
    )
    return under_base(flat, shared.url)


def _is_on(context: Context, shared: Context) -> bool:
    with suppress(DefinitionError):
        return url_origins(context.url, context.variables) == url_origins(shared.url, {})
    return False


def _with_keys_apart(context: Context, connection: Connection) -> Context:
    """A key that was pasted into the context must not stand in for a secret of the connection."""
    if not context.pasted:
        return context
    theirs = set(connection.secret_names)
    taken = theirs | set(context.pasted)
    names = {name: free_name(name, taken.__contains__) for name in theirs & set(context.pasted)}
    return rename_secrets(context, names)
