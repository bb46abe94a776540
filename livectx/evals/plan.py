"""A run before it starts: its suite checked against the workspace, and what it will take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from livectx import definition
from livectx.definition import Context, inputs
from livectx.definition.model import name_key
from livectx.engine import Overhead
from livectx.errors import DefinitionError, NotFoundError, UsageError
from livectx.evals.suite import CURRENT, Case, Suite, Variant
from livectx.models import Model
from livectx.shrink.tokens import count_tokens
from livectx.store import Store

_INSTRUCTION_TOKENS = 60
_ANSWER_TOKENS = 80
_UNKNOWN_RESULT_TOKENS = 500


@dataclass(frozen=True)
class Setup:
    """One variant, applied."""

    name: str
    system: str
    contexts: list[Context]
    """Each has its connection's keys."""


@dataclass(frozen=True)
class Plan:
    suite: Suite
    """Its cases name their contexts exactly as those are saved."""
    setups: list[Setup]
    """The first is `current`."""
    models: list[Model]
    judge: Model
    repeat: int
    live: bool
    max_cost: float | None
    allow_hosted: bool

    @property
    def contexts(self) -> list[Context]:
        """As they are saved."""
        return self.setups[0].contexts


@dataclass(frozen=True)
class Estimate:
    requests: int
    """To models, the judge included."""
    input_tokens: int
    output_tokens: int
    cost: float | None
    """In USD; None if a model's price is unknown."""


def resolve(suite: Suite, store: Store) -> tuple[Suite, list[Setup]]:
    """Raises DefinitionError if the suite names a context or a variable that does not exist."""
    saved: dict[str, Context] = {}
    for name in suite.contexts:
        try:
            context = store.contexts.get(name)
        except UsageError as error:
            raise DefinitionError(str(error), ("contexts",)) from None
        saved[name_key(name)] = saved[name_key(context.name)] = context
    contexts = list({context.id: store.resolved(context) for context in saved.values()}.values())
    cases = [_checked(case, saved, number) for number, case in enumerate(suite.cases)]
    setups = [Setup(CURRENT, suite.system, contexts)]
    for number, variant in enumerate(suite.variants):
        changed = _changed_by(variant, saved, number, store)
        system = suite.system if variant.system is None else variant.system
        setups.append(Setup(variant.name, system, [changed.get(c.id, c) for c in contexts]))
    return replace(suite, cases=cases), setups


def chosen(suite: Suite, setups: list[Setup], names: Sequence[str]) -> list[Setup]:
    """`current`, and the variants of these names."""
    for name in names:
        if not suite.has_variant(name):
            listed = ", ".join(setup.name for setup in setups)
            raise NotFoundError(f"No variant is named '{name}'. The variants are: {listed}.")
    wanted = {CURRENT, *map(name_key, names)}
    return [setup for setup in setups if name_key(setup.name) in wanted]


def overridden(context: Context, keys: Mapping[str, Any]) -> Context:
    """The context with a variant's keys."""
    return definition.from_table(_merged(definition.to_table(context), keys), of=context)


def _guarded(changed: Context, context: Context) -> Context:
    """A variant cannot lift what guards the saved context."""
    return replace(
        changed,
        confirm=context.confirm or changed.confirm,
        local_only=context.local_only or changed.local_only,
        redact=list(dict.fromkeys(context.redact + changed.redact)),
        max_calls_per_day=context.max_calls_per_day,
        max_calls_per_month=context.max_calls_per_month,
    )


def push_values(case: Case, saved: Context, context: Context) -> dict[str, Any]:
    """For a Push context: the case's arguments for it, and else the examples that it needs."""
    variables = {item.name: item for item in inputs(context)}
    values = {name: item.sample for name, item in variables.items() if item.required}
    call = next((call for call in case.calls or [] if call.context == saved.name), None)
    for name, allowed in call.arguments.items() if call else ():
        values[name] = allowed
        if isinstance(allowed, list) and allowed:
            takes_list = name in variables and variables[name].spec.type == "array"
            if isinstance(allowed[0], list) or not takes_list:
                values[name] = allowed[0]
    return values


def estimate(plan: Plan, store: Store) -> Estimate:
    """By the sizes that the contexts have had, and one round of calls for a case that needs any."""
    usual = {key: size.tokens for key, size in store.log.usual_sizes(plan.contexts).items()}
    answering: list[int] = []
    judging: list[int] = []
    for setup in plan.setups:
        sizes = {one.id: usual.get(one.id, _UNKNOWN_RESULT_TOKENS) for one in setup.contexts}
        start = _INSTRUCTION_TOKENS + count_tokens(setup.system)
        pulled = {}
        for saved, context in zip(plan.contexts, setup.contexts, strict=True):
            if context.mode == "push":
                start += Overhead(context).push_tokens + sizes[context.id]
            else:
                start += Overhead(context).pull_tokens
                pulled[saved.name] = sizes[context.id]
        for case in plan.suite.cases:
            requests = _requests(case, start, pulled)
            answering += requests
            judging += requests[-1:] if case.judge else []

    work = [(model, answering) for model in plan.models]
    work.append((plan.judge, judging * len(plan.models)))
    work = [(model, sizes * plan.repeat) for model, sizes in work if sizes]
    costs = [_cost(model, sizes) for model, sizes in work]
    count = sum(len(sizes) for _, sizes in work)
    return Estimate(
        requests=count,
        input_tokens=sum(sum(sizes) for _, sizes in work),
        output_tokens=count * _ANSWER_TOKENS,
        cost=None if None in costs else sum(filter(None, costs)),
    )


def _cost(model: Model, sizes: list[int]) -> float | None:
    """Priced as requests of the mean size, since one long request can have a higher rate."""
    each = model.estimate(sum(sizes) // len(sizes), _ANSWER_TOKENS).cost
    return None if each is None else each * len(sizes)


def _requests(case: Case, start: int, pulled: dict[str, int]) -> list[int]:
    """The input tokens of each request of a case. `pulled` has the Pull results' sizes."""
    if case.calls is None:
        results = sorted(pulled.values())[-1:]
    else:
        results = [pulled[call.context] for call in case.calls if call.context in pulled]
    sizes = []
    for message in [*case.earlier, case.question]:
        start += count_tokens(message)
        sizes.append(start)
        if results:
            start += sum(results)
            sizes.append(start)
        start += _ANSWER_TOKENS
    return sizes


def _checked(case: Case, saved: dict[str, Context], number: int) -> Case:
    if not case.calls:
        return case
    path = ("cases", str(number), "calls")
    calls = []
    for call in case.calls:
        context = _among(saved, call.context, path)
        variables = [item.name for item in inputs(context)]
        for name in call.arguments:
            if name not in variables:
                takes = f"Its variables are: {', '.join(variables) or 'none'}."
                raise DefinitionError(f"{context.name} has no variable '{name}'. {takes}", path)
        calls.append(replace(call, context=context.name))
    return replace(case, calls=calls)


def _changed_by(
    variant: Variant, saved: dict[str, Context], number: int, store: Store
) -> dict[str, Context]:
    changed = {}
    for name, keys in variant.contexts.items():
        path = ("variants", str(number), "contexts", name)
        context = _among(saved, name, path)
        try:
            flat = store.resolved(overridden(context, keys))
        except DefinitionError as error:
            message = f"{context.name}, in the variant '{variant.name}': {error}"
            raise DefinitionError(message, (*path, *error.path)) from None
        changed[context.id] = _guarded(flat, store.resolved(context))
    return changed


def _among(saved: dict[str, Context], name: str, path: tuple[str, ...]) -> Context:
    if name_key(name) not in saved:
        raise DefinitionError(f"'{name}' is not among the suite's contexts.", path)
    return saved[name_key(name)]


def _merged(table: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(table)
    for key, value in keys.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _merged(merged[key], value)
        else:
            merged[key] = value
    return merged
