"""The table of cases, and the ways to fill it."""

from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st

from livectx.errors import UsageError
from livectx.evals import Case, Suite
from livectx.evals.spreadsheet import COLUMNS, Row, as_row, is_blank, read_rows
from livectx.evals.spreadsheet_draft import CaseTable
from livectx.models.model import Progress
from livectx.ui import session
from livectx.ui.evals.desk import Desk, count
from livectx.ui.text import plain
from livectx.ui.widgets import current, following
from livectx.workspace import Workspace

HEADINGS = {
    "question": ("Question", "What the model is asked."),
    "calls": ("Calls", "The Pull contexts that the model must call, or none. Empty: not judged."),
    "arguments": ("Arguments", "The values of that call, as in city = Seoul | 서울"),
    "contains": ("Answer contains", "Put ; between texts, and | between alternatives."),
    "excludes": ("Answer excludes", "Texts that must not be in the answer."),
    "facts": ("Facts", "What the data must hold, or none. Empty: what the answer contains."),
    "earlier": ("Earlier messages", "The user's messages before the question, one to a line."),
    "judge": ("Rubric", "For a model to grade the answer by."),
    "model_written": ("Model-written", "Whether a model drafted the case."),
}
_WIDTHS = {"question": 330, "calls": 120, "arguments": 140, "contains": 150}
_EXAMPLE = "question,calls,arguments,contains\nIs it raining in Seoul?,City weather,city=Seoul,rain"


@dataclass
class _Grid:
    """What the table widget was given. It must not change while someone types in the widget."""

    key: str
    given: list[Row]
    saved: list[Row]
    shown: list[Row]


def table_of(ws: Workspace, suite: Suite) -> CaseTable:
    """For a callback, which must not work on the suite as it was when the page was drawn."""
    return ws.tuning.table(ws.evals.get(suite.name), session.visitor())


def cases_tab(ws: Workspace, suite: Suite, desk: Desk, table: CaseTable) -> None:
    with st.container():
        if not suite.cases:
            st.info(
                "Type a question and what its answer must contain. Or press Save as case under an "
                "answer in Chat, paste from a spreadsheet, or have the model suggest some."
            )
    _editor(ws, suite, desk, table)
    with st.container(horizontal=True, vertical_alignment="center"):
        save = desk.action("cases", "save", partial(_save, ws, suite))
        st.button("Save cases", type="primary" if table.changed else "secondary", **save)
        if table.changed:
            discard = desk.action("cases", "discard", table.discard)
            st.button("Discard changes", type="tertiary", **discard)
            st.caption("Not saved yet.")
        else:
            st.caption("`rain; 18 | eighteen` asks for rain, and for either 18 or eighteen.")
    desk.show_status("cases")
    pasting, suggesting = st.columns(2, border=True)
    with pasting:
        _from_spreadsheet(ws, suite, desk)
    with suggesting:
        _suggestions(ws, suite, desk)


def _save(ws: Workspace, suite: Suite) -> str:
    return f"Saved {count(len(table_of(ws, suite).save().cases), 'case')}."


def _editor(ws: Workspace, suite: Suite, desk: Desk, table: CaseTable) -> None:
    import pandas as pd

    state = st.session_state
    grid = state.get(desk.key("grid"))
    if not grid or grid.key not in state or _filled(grid.shown) != _filled(table.rows):
        grid = _Grid(f"evals-cases-{uuid4().hex}", table.rows, table.saved, table.rows)
        state[desk.key("grid")] = grid
    grid.saved = table.saved  # a save keeps the widget, whose last edit may still be on its way

    def keep() -> None:
        grid.shown = _edited(grid.given, current(grid.key))
        table_of(ws, suite).edit(grid.saved, grid.shown)

    st.data_editor(
        pd.DataFrame(grid.given, columns=list(COLUMNS), dtype="string"),
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        disabled=["model_written"],
        column_config={
            column: st.column_config.TextColumn(label, help=hint, width=_WIDTHS.get(column))
            for column, (label, hint) in HEADINGS.items()
        },
        key=grid.key,
        on_change=partial(desk.attempt, "cases", keep),
        alt="The suite's cases",
    )


def _filled(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not is_blank(row)]


def _edited(given: list[Row], edits: dict[str, Any]) -> list[Row]:
    changes = {int(number): cells for number, cells in edits["edited_rows"].items()}
    deleted = set(edits["deleted_rows"])
    rows = [row | changes.get(n, {}) for n, row in enumerate(given) if n not in deleted]
    rows += edits["added_rows"]
    return [{column: str(row.get(column) or "") for column in COLUMNS} for row in rows]


def _from_spreadsheet(ws: Workspace, suite: Suite, desk: Desk) -> None:
    def add(source: str | bytes) -> str:
        rows, notes = read_rows(source)
        table = table_of(ws, suite)
        added = table.add(rows)
        news = [f"Added {count(added, 'row')} to the table, to check and save.", *notes]
        if added < len(rows):
            news.append(f"It had {len(rows) - added:,} already.")
        return " ".join(news)

    def add_pasted() -> str:
        news = add(desk.pasted)
        desk.pasted = ""
        return news

    def add_file() -> str | None:
        file = current(desk.key("file"))
        return add(file.getvalue()) if file else None

    st.markdown("**From a spreadsheet**")
    st.text_area("Cells, with their headings", placeholder=_EXAMPLE, **desk.bind("pasted"))
    st.button("Add to the table", **desk.action("sheet", "add", add_pasted))
    desk.show_status("sheet")
    st.file_uploader(
        "Or a CSV file",
        type=["csv", "tsv", "txt"],
        max_upload_size=5,
        key=desk.key("file"),
        on_change=partial(desk.attempt, "sheet", add_file),
    )


def _suggestions(ws: Workspace, suite: Suite, desk: Desk) -> None:
    def suggest(name: str | None, progress: Progress) -> None:
        if not name:
            raise UsageError("This suite has no context to write cases about.")
        desk.suggested = ws.tuning.suggest_cases(
            suite, ws.get(name), allow_hosted=desk.allow_hosted, progress=progress
        )

    def accept(case: Case) -> str:
        ws.tuning.add_cases(ws.evals.get(suite.name), [case])
        desk.suggested = [other for other in desk.suggested if other != case]
        return "Saved the case."

    st.markdown("**From the model**")
    st.caption("It drafts cases from a context's Notes and its latest response, in one request.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = next(iter(suite.contexts), None)
        name = st.selectbox("Context", suite.contexts, **following(desk.key("about"), first))
        start = partial(desk.start, "suggest", partial(suggest, name))
        st.button("Suggest cases", icon=":material/lightbulb:", on_click=start)
    download_note(ws)
    desk.show_status("suggest")
    for case in desk.suggested:
        row = as_row(case)
        checks = [f"{HEADINGS[key][0]}: {row[key]}" for key in COLUMNS[1:4] if row[key]]
        with st.container(horizontal=True, vertical_alignment="center"):
            heading = f"{plain(case.question)} :violet-badge[Model-written]"
            st.markdown(f"{heading}  \n:gray[{plain(' · '.join(checks))}]", width="stretch")
            button = f"accept.{hash(case.question)}"
            st.button("Accept", **desk.action("suggest", button, partial(accept, case)))


def download_note(ws: Workspace) -> None:
    note = ws.models.unchecked(ws.models.current).download_note
    if note:
        st.caption(plain(note))
