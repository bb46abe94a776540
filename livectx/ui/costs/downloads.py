"""The report, the calls and the model requests as CSV files."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import streamlit as st

from livectx.costs.report import Report
from livectx.costs.statements import report_csv
from livectx.workspace import Workspace


def download_menu(ws: Workspace, report: Report) -> None:
    chosen, money = report.filter, ws.costs.money
    days = f"{chosen.period.first}-to-{chosen.period.last}"
    with st.popover("Export CSV", icon=":material/download:"):
        st.caption(f"What passes the filters, with costs in {money.currency}.")
        for label, name, chunks in (
            ("The report, by context", "report", partial(report_csv, report, money)),
            ("Every call", "calls", partial(ws.costs.filtered_csv, chosen)),
            ("Every model request", "model-requests", partial(ws.costs.usage_csv, chosen)),
        ):
            csv_button(label, f"{name}-{days}", chunks, width="stretch")


def csv_button(
    label: str,
    name: str,
    chunks: Callable[[], Iterator[bytes]],
    width: Literal["content", "stretch"] = "content",
) -> None:
    """The file is made when the button is pressed."""
    st.download_button(
        label,
        lambda: b"".join(chunks()),
        file_name=f"livectx-{name}.csv",
        mime="text/csv",
        on_click="ignore",
        width=width,
    )
