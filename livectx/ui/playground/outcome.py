"""What the model gets, what that saves, and saving the edits that led to it."""

import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.definition.tool import tool
from livectx.shrink import jsontext
from livectx.shrink.tokens import count_tokens
from livectx.ui.playground.bench import Bench, bound
from livectx.ui.shell import show_errors
from livectx.ui.text import plain, text_block

_MESSAGES = 1000


def savings(bench: Bench, result: Result) -> None:
    """Before and after, in tokens, bytes and dollars."""
    price = bench.ws.costs.price_per_token()
    change = f"{result.tokens / result.raw_tokens - 1:+.0%}" if result.raw_tokens else None
    tokens, size, cost = st.columns([1.15, 0.85, 1.15])
    tokens.metric(
        "Tokens",
        f"{result.tokens:,}",
        {"-100%": "-99%", "+0%": "0%", "-0%": "0%"}.get(change or "", change),
        delta_color="inverse",
        delta_arrow="off",
        delta_description=f"from {result.raw_tokens:,}",
        help="Counted in o200k_base: exact for recent OpenAI models, an estimate for others.",
    )
    size.metric(
        "Size",
        units.size(result.bytes),
        f"from {units.size(result.raw_bytes)}",
        "off",
        delta_arrow="off",
    )
    before = plain(units.money((price or 0) * result.raw_tokens * _MESSAGES))
    model = plain(bench.ws.settings.get().model.name or "the embedded model")
    cost.metric(
        f"Per {_MESSAGES:,} messages",
        plain(units.money(None if price is None else price * result.tokens * _MESSAGES)),
        f"from {before}" if price else "no price set" if price is None else "the model is free",
        "off",
        delta_arrow="off",
        help=f"What these tokens cost as input to {model}, at one call per message. Choose the model in Settings.",
    )


def controls(bench: Bench, result: Result | None) -> None:
    """The last two steps of a call, and Save."""
    row = st.container(horizontal=True, vertical_alignment="bottom")
    problems = st.container()
    with row:
        st.number_input(
            "Token limit",
            min_value=0,
            step=500,
            width=110,
            help="A longer result is cut to fit, and says so. 0 is no limit.",
            **bound(bench, "max_tokens"),
        )
        st.toggle(
            "Compact",
            help="Writes a JSON result as tables, with nothing lost. Tiny models read it less well than JSON, "
            "so try it in Chat.",
            **bound(bench, "compact"),
        )
        # Never disabled: the click that saves may also be the one that ends the typing.
        if st.button(
            "Save to context",
            type="primary" if bench.unsaved else "secondary",
            key="playground.save",
        ):
            with problems, show_errors():
                _save(bench, result)
        if bench.unsaved:
            with st.popover(
                "",
                icon=":material/undo:",
                type="tertiary",
                help="Discard changes",
                key="playground.undo",
            ):
                st.button("Discard unsaved changes", on_click=bench.discard)
    if changed := bench.changed_elsewhere:
        problems.warning(
            f"`{'`, `'.join(changed)}` was saved elsewhere since you began. Saving here replaces that."
        )
    if st.session_state.pop("playground.saved", False):
        st.toast(f"Saved to {plain(bench.saved.name)}.", icon=":material/check:")


def _save(bench: Bench, result: Result | None) -> None:
    if bench.unsaved and result and not result.ok and bench.fetched and bench.fetched.ok:
        st.error(
            "Not saved: with these changes, a call that worked would fail. Mend the error below first."
        )
        return
    bench.save()
    st.session_state["playground.saved"] = True
    st.rerun()


def instructions(bench: Bench) -> None:
    """What the model gets from this context besides the data."""
    context = bench.draft
    if context.mode == "pull":
        text = jsontext.dumps(tool(context).as_openai())
        cost = "with every message, whether or not the model calls the tool"
    else:
        text = "\n\n".join(filter(None, [context.prompt.strip(), context.notes.strip()]))
        cost = "with every message, before the data"
    st.caption(
        f"About **{units.tokens(count_tokens(text))}**, sent {cost}. Edit it on the Contexts page."
    )
    text_block(text, key="instructions", indent=context.mode == "pull")
