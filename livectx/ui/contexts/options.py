"""The fields that stay folded away until they are wanted."""

from typing import get_args

import streamlit as st

from livectx.connections import can_be_gathered
from livectx.definition import Context, presets, tool_name
from livectx.definition.model import Format
from livectx.drafts import Form
from livectx.drafts.paging import find_list, start_paging, stop_paging
from livectx.drafts.text import list_text, parse_list
from livectx.shrink.personal import KINDS
from livectx.ui.connections.listing import gather
from livectx.ui.contexts.fields import Fields, FormFields
from livectx.ui.contexts.sign_in import sign_in_fields
from livectx.ui.contexts.variables import input_adder
from livectx.ui.session import workspace
from livectx.ui.text import plain
from livectx.ui.widgets import bound, following


def option_fields(fields: Fields) -> None:
    sections = {
        "Sign-in": (_sign_in, "auth"),
        "Format and errors": (_reading, "read_as charset fail_if compact"),
        "Paging": (_paging, "pages"),
        "Follow-up": (_follow, "follow"),
        "Redact": (_redact, "redact"),
        "Cache, price and caps": (
            _spending,
            "cache_seconds price_per_call max_calls_per_day max_calls_per_month",
        ),
        "Limits and safety": (_limits, "max_tokens timeout_seconds confirm local_only not_secrets"),
        "Tool name": (_tool_name, "tool_name"),
    }
    chosen = st.pills(
        "More options",
        list(sections),
        label_visibility="collapsed",
        **following(fields.key("options"), None),
    )
    written = fields.draft.form.fields.keys()
    in_use = [name for name, (_, keys) in sections.items() if written & keys.split()]
    with st.container():
        if chosen:
            draw, _ = sections[chosen]
            with st.container(border=True, gap="xsmall"):
                draw(fields)
        if in_use:
            st.caption(f"In use: {'; '.join(in_use).lower()}")


def _sign_in(fields: Fields) -> None:
    if fields.get("connection"):
        sign_in_fields(fields, without="As the connection")
        return
    sign_in_fields(fields)
    draft = fields.draft
    if draft.saved and not draft.changed and can_be_gathered(draft.saved):
        st.button(
            "Move the address and sign-in to a connection",
            type="tertiary",
            help="Other contexts can then share them, and they can differ by environment.",
            on_click=gather,
            args=(workspace(), [draft.saved]),
        )


def _follow(fields: Fields) -> None:
    if not fields.get("follow"):
        st.caption("Search, then fetch: each of the first items gets its `detail`, in one call.")
        st.button("Fetch each item's detail", on_click=_start_following, args=(fields,))
        return
    with st.container(horizontal=True):
        fields.text("follow.items", code=True, help="A JavaScript expression: the list in `data`.")
        fields.number("follow.max", width=170)
    about = "A GET on the same server, with the same headers and sign-in. `{id}` is the item's."
    fields.text("follow.url", code=True, placeholder="/page/{id}", help=about)
    about = "A JavaScript expression over `item`, such as `({id: item.key})`."
    fields.text("follow.arguments", code=True, placeholder="The item's own fields", help=about)
    st.button("No follow-up", type="tertiary", on_click=fields.set, args=("follow", None))


def _start_following(fields: Fields) -> None:
    fields.set("follow", {"items": find_list(fields.draft.single_page()) or "data.items"})


def _redact(fields: Fields) -> None:
    redact_fields(fields)
    ws = workspace()
    shared = ws.resolved(Context("", "/", connection=fields.get("connection"))).redact
    if shared:
        st.caption(f"Its connection also redacts: {plain(', '.join(shared))}.")


def redact_fields(fields: FormFields) -> None:
    def parts() -> tuple[list[str], list[str]]:
        entries = fields.get("redact")
        kinds = [kind for kind in KINDS if kind in entries]
        return kinds, [entry for entry in entries if entry not in KINDS]

    def set_kinds(kinds: list[str]) -> None:
        fields.set("redact", kinds + parts()[1])

    def set_paths(text: str) -> None:
        fields.set("redact", parts()[0] + parse_list(text))

    kinds, paths = parts()
    st.pills(
        "Values to redact",
        list(KINDS),
        format_func=KINDS.__getitem__,
        selection_mode="multi",
        help="They are replaced by stand-ins before anything is stored or processed.",
        **bound(fields.key("redact.kinds"), kinds, set_kinds),
    )
    st.text_input(
        "Fields to redact",
        placeholder="issues[].reporter, owner.name",
        autocomplete="off",
        **bound(f"code.{fields.key('redact.paths')}", list_text(paths), set_paths),
    )


def _reading(fields: Fields) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        about = "`auto`: JSON or text. `xml` (RSS too) gives objects, `csv` rows, `html` Markdown."
        fields.choice("read_as", get_args(Format), width=130, help=about)
        about = "For an API that does not declare its own, such as `euc-kr` or `shift_jis`."
        fields.text("charset", placeholder="As the API says", help=about)
        fields.toggle("compact", help="Write a JSON result in a shorter form that loses nothing.")
    fields.text(
        "fail_if",
        code=True,
        placeholder='data.code !== "00" && data.message',
        help="For an API that reports errors inside HTTP 200. If this JavaScript expression is "
        "truthy, the call fails; a string is the reason.",
    )
    input_adder(fields)


def _paging(fields: Fields) -> None:
    def start(form: Form, kind: str) -> None:
        start_paging(form, kind, fields.draft.single_page())

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for kind in presets.PAGING:
            st.button(kind, size="small", on_click=fields.change, args=(start, kind))
        if not fields.get("pages"):
            return
        st.button(
            "No paging", size="small", type="tertiary", on_click=fields.change, args=(stop_paging,)
        )
    about = "A JavaScript expression: this page's list. The function gets all the lists, joined."
    fields.text("pages.items", code=True, help=about)
    about = "A JavaScript expression that is empty on the last page."
    fields.text("pages.next", code=True, help=about)
    with st.container(horizontal=True):
        about = "The variable that takes Next. Leave it empty if Next is a link."
        fields.text("pages.variable", code=True, help=about)
        fields.number("pages.max")


def _spending(fields: Fields) -> None:
    with st.container(horizontal=True):
        about = "Serve the same request from the cache for this long. Test Connection passes it by."
        fields.number("cache_seconds", placeholder="No cache", help=about)
        about = "What the API charges for each request, retries and pages included."
        fields.number("price_per_call", placeholder="Free", help=about)
    with st.container(horizontal=True):
        fields.number("max_calls_per_day", placeholder="No cap", help="Days are UTC.")
        fields.number("max_calls_per_month", placeholder="No cap", help="Months are UTC.")
    if fields.draft.saved:
        today, month = workspace().calls.requests_sent(fields.draft.saved)
        st.caption(f"Requests so far: {today:,} today, {month:,} this month.")


def _limits(fields: Fields) -> None:
    with st.container(horizontal=True):
        fields.number("max_tokens", help="A longer result is cut to fit. 0: no limit.")
        inherited = {"placeholder": "As the connection"} if fields.get("connection") else {}
        about = "For the whole call, retries and pages included."
        fields.number("timeout_seconds", help=about, **inherited)
    about = "Headers, parameters and fields that look like keys but are not, and so stay as typed."
    fields.items("not_secrets", help=about)
    with st.container(horizontal=True):
        fields.toggle("confirm", help="A person approves each call that a model asks for.")
        fields.toggle("local_only", help="This data never goes to a hosted model or over MCP.")


def _tool_name(fields: Fields) -> None:
    saved = fields.draft.saved
    fields.text(
        "tool_name",
        code=True,
        placeholder=tool_name(saved) if saved else "Made from the name",
        help="What models and MCP clients call it. It stays the same when you rename the context.",
    )
