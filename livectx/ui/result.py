"""One call, as every page shows it."""

import streamlit as st

from livectx import units
from livectx.call import Result
from livectx.ui.session import workspace
from livectx.ui.text import HEIGHT, plain, text_block


def show_result(result: Result, key: str, height: int = HEIGHT) -> None:
    """Status, time and the request; then the raw and the processed response side by side."""
    show_status(result)
    show_request(result)
    if result.response:
        raw, processed = st.columns(2)
        with raw:
            show_raw(result, key, height)
        with processed:
            show_processed(result, key, height)


def show_status(result: Result) -> None:
    """A line of badges, then the error or the notice."""
    if result.ok:
        status = f"HTTP {result.status}" if result.status else "Done"
        badges = [f":green-badge[:material/check: {status}]"]
    else:
        badges = [f":red-badge[:material/close: {result.outcome.title()}]"]
        if result.status:
            badges.append(f":gray-badge[HTTP {result.status}]")
    if result.environment:
        badges.append(f":orange-badge[{plain(result.environment)}]")
    badges.append(f":gray-badge[{units.duration(result.ms / 1000)}]")
    if result.requests > 1:
        badges.append(f":gray-badge[{result.requests} requests]")
    if result.cached or result.replayed:
        age = "" if result.age is None else f", {units.duration(result.age)} old"
        badges.append(f":blue-badge[{result.outcome.title()}{age}]")
    if result.cost:
        badges.append(f":gray-badge[{plain(workspace().costs.money(result.cost))} to the API]")
    if result.truncated:
        badges.append(":orange-badge[:material/content_cut: Cut]")
    st.markdown(" ".join(badges))
    if result.error:
        st.error(plain(result.error), icon=":material/error:")
    if result.notice:
        st.warning(plain(result.notice), icon=":material/info:")


def show_request(result: Result) -> None:
    if result.request:
        text_block(str(result.request), key=f"request-{result.id}", height=200)


def show_raw(result: Result, key: str, height: int = HEIGHT) -> None:
    _heading("Raw response", result.raw_bytes, result.raw_tokens)
    if result.response:
        text_block(result.response.text, key=f"{key}-raw", indent=True, height=height)


def show_processed(result: Result, key: str, height: int = HEIGHT) -> None:
    if result.ok:
        _heading("Processed: what the model gets", result.bytes, result.tokens)
        text_block(result.for_model, key=f"{key}-processed", height=height)
    else:
        st.caption("The call failed, so the model gets the error and no data.")
    if result.console:
        st.caption("console.log")
        text_block("\n".join(result.console), key=f"{key}-console", height=160)


def _heading(title: str, size: int, tokens: int) -> None:
    st.markdown(f"**{title}** &nbsp; :gray[{units.size(size)} · {units.tokens(tokens)}]")
