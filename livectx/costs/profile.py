"""What one call of a context takes, as it is defined now: tokens, requests, and its cache."""

from collections import Counter
from dataclasses import dataclass

from livectx import background
from livectx.call import Pipeline
from livectx.costs.assumptions import Assumptions
from livectx.costs.totals import CALL_FIGURES, Totals
from livectx.definition import Context
from livectx.definition.variables import all_inputs, inputs
from livectx.store import Store

_DAY = 86_400
# Tests repeat their values, and may be of a definition that was never saved.
_IN_USE = """
    FROM (SELECT *, 1 AS entries FROM calls WHERE context_id = ? ORDER BY id DESC LIMIT 300)
    WHERE mode != 'query' AND caller NOT IN ('playground', 'check', 'eval')"""
_LATEST_VALUES = f"SELECT variables {_IN_USE} AND outcome IN ('ok', 'cached') LIMIT 30"
_LATEST_SUMS = f"""
    SELECT {", ".join(f"{sql} AS {name}" for name, sql in CALL_FIGURES.items())}
    {_IN_USE} AND at >= ? GROUP BY caller = 'chat' ORDER BY caller = 'chat' DESC LIMIT 1"""


@dataclass(frozen=True)
class Profile:
    context: Context
    result_tokens: float | None
    """None if unknown."""
    requests_per_call: float
    recurring_values: list[float]
    """The share of calls that each set of values has, for the sets that come more than once."""

    @property
    def can_push(self) -> bool:
        """Not if the model must fill a variable."""
        needs_model = any(item.required for item in inputs(self.context))
        return self.context.mode == "push" or not needs_model

    def hit_rate(self, calls_per_message: float, seconds: float, assumed: Assumptions) -> float:
        """After a miss, the calls with the same values hit the cache until its entry expires."""
        days, rest = divmod(seconds, _DAY)
        busy_days = days + min(rest / (assumed.hours_per_day * 3600), 1)
        calls_while_fresh = assumed.messages_per_day * calls_per_message * busy_days
        return sum(
            share - share / (1 + calls_while_fresh * share) for share in self.recurring_values
        )


def profile(store: Store, context: Context, calls: Totals, result_tokens: float | None) -> Profile:
    uncached = calls.live + calls.failed + calls.refused
    requests = calls.requests / uncached if calls.live else 1
    return Profile(context, result_tokens, requests, _recurring_values(store, context))


def latest_calls(store: Store, context: Context, since: float) -> Totals:
    """The context's latest calls since that time: those of chats, if there are any."""
    with store.db.read() as connection:
        row = connection.execute(_LATEST_SUMS, (context.id, since)).fetchone()
    return Totals(**row) if row else Totals()


def reprocessed_size(store: Store, pipeline: Pipeline, context: Context) -> int | None:
    """The tokens that the context now makes of its last good response, if it still asks for that.

    The size is kept in the log, so it is worked out once for each edit.
    """
    latest = next((call for call in store.log.history(context.id) if call.ok), None)
    if latest is None or context.pages:
        return None
    stored = store.log.get(latest.id)
    was_paged = stored.response is None or stored.response.pages
    if was_paged or not pipeline.sends_same_request(context, stored):
        return None
    result = background.run(pipeline.reprocess(context, stored))
    if not result.ok:
        return None
    store.log.expect_size(context, result.tokens)
    return result.tokens


def _recurring_values(store: Store, context: Context) -> list[float]:
    variables = all_inputs(context)
    is_computed = any(item.spec.compute for item in variables)
    if not (is_computed or inputs(context)):
        return [1]
    with store.db.read() as connection:
        counts = Counter(values for (values,) in connection.execute(_LATEST_VALUES, (context.id,)))
    always_has_values = is_computed or any(item.required for item in variables)
    if always_has_values or not store.settings.get().store_bodies:
        del counts["{}"]  # they were erased, or never stored
    is_typed_once = context.mode == "push" and not is_computed and len(counts) <= 1
    if is_typed_once:
        return [1]
    return [count / counts.total() for count in counts.values() if count > 1]
