"""A run's scores, and its cases against its variants and models."""

from collections import Counter
from datetime import date, datetime
from functools import partial
from itertools import cycle
from statistics import mean, median

import streamlit as st

from livectx import units
from livectx.evals import CURRENT, Outcome, Report, Score, Suite, changes, differences
from livectx.ui import session
from livectx.ui.evals.desk import Desk, count
from livectx.ui.evals.outcomes import column_name, outcome_list
from livectx.ui.text import plain
from livectx.ui.widgets import bound
from livectx.workspace import Workspace

_COLOURS = {"better": "green", "worse": "red", "unclear": "gray"}
_SHADES = {"right": "#22c55e26", "unsteady": "#f59e0b33", "wrong": "#ef444433"}
_SYMBOLS = ("circle", "triangle", "diamond", "rect")
_MOST_NAMED = 3
# No variant's name ends in a space.
_QUESTION = "Question "
_AUTHOR = "Model-written "


def results_tab(ws: Workspace, suite: Suite, desk: Desk) -> None:
    reports = [report for report in ws.evals.reports(suite) if report.state != "running"]
    if not reports:
        is_running = ws.evals.running(suite)
        st.info("The results come when the run ends." if is_running else "Press Run to see these.")
        return
    report = _choose_run(reports, desk)
    if {case.question for case in suite.cases} != {case.question for case in report.cases}:
        st.caption("The suite's questions have changed since this run.")
    if report.note:
        reached = f"It reached {len(report.outcomes):,} of {report.total:,} answers."
        st.warning(plain(f"{report.note} {reached}"), icon=":material/info:")
    if len(report.scores) > 1:
        figures, chart = st.columns([3, 2], gap="medium")
        with chart:
            _chart(ws, report)
    else:
        figures = st.container()
    with figures:
        _scores(ws, report)
        _comparisons(ws, report)
    selected = _grid(report)
    outcome_list(ws, report, selected)


def _choose_run(reports: list[Report], desk: Desk) -> Report:
    by_id = {report.id: report for report in reports}
    zone = session.viewer_zone()

    def describe(run_id: int) -> str:
        report = by_id[run_id]
        when = datetime.fromtimestamp(report.started, zone).strftime("%Y-%m-%d %H:%M")
        score = report.score()
        parts = [f"Run {run_id}", when, report.environment, f"{score.passed} of {score.total}"]
        return " · ".join(filter(None, parts))

    report = by_id.get(desk.run_id, reports[0])
    shown = bound(desk.key("run_id"), report.id, partial(setattr, desk, "run_id"))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.selectbox(
            "Run",
            list(by_id),
            format_func=describe,
            label_visibility="collapsed",
            width=400,
            **shown,
        )
        if report.today != date.fromtimestamp(report.started):
            st.caption(f"It reused the responses, and the date, of {report.today}.")
    return report


def _answered(score: Score) -> list[Outcome]:
    return [outcome for outcome in score.cases if outcome.stage != "error"]


def _per_answer(score: Score) -> tuple[float, float] | None:
    """The mean tokens of its answers, and their median seconds: the first may start the model."""
    answered = _answered(score)
    if not answered:
        return None
    tokens = mean(one.usage.input_tokens + one.usage.output_tokens for one in answered)
    return tokens, median(one.ms for one in answered) / 1000


def _scores(ws: Workspace, report: Report) -> None:
    rows = []
    for score in report.scores:
        typical = _per_answer(score)
        right = f"**{score.passed:,} of {score.total:,}**"
        if score.errors:
            right += f" :orange[({score.errors:,} with no verdict)]"
        row = {
            "Variant": plain(score.variant),
            "Model": plain(score.model),
            "Right": right,
            "Tokens a case": f"{typical[0]:,.0f}" if typical else "",
            "Median time": units.duration(typical[1]) if typical else "",
            "Cost": plain(ws.costs.money(score.cost)),
        }
        if len(report.models) == 1 and len(report.variants) > 1:
            del row["Model"]
        rows.append(row)
    st.table(rows, border="horizontal", hide_index=True)


def _comparisons(ws: Workspace, report: Report) -> None:
    lines = []
    for found in differences(report):
        name = plain(column_name(report, found.variant, found.model))
        if all(_answered(report.score(one, found.model)) for one in (CURRENT, found.variant)):
            lines.append(f"**{name}**: :{_COLOURS[found.verdict]}[{plain(str(found))}]")
    before = ws.evals.previous(report)
    for change in changes(report, before) if before else []:
        score = report.score(change.variant, change.model)
        is_news = change.fixed or change.broken or change.variant == CURRENT
        if is_news and _answered(score):
            name = plain(column_name(report, change.variant, change.model))
            named = _named(report, "Fixed", change.fixed) + _named(report, "Broken", change.broken)
            lines.append(f"**{name}**: :gray[{plain(str(change))}]{named}")
    unsteady = {
        case
        for score in report.scores
        for case, (passes, verdicts) in score.steadiness().items()
        if 0 < passes < verdicts
    }
    if unsteady:
        lines.append(
            f":orange[Unsteady over {report.repeat} repeats: {count(len(unsteady), 'case')}.]"
        )
    st.markdown("  \n".join(lines))


def _named(report: Report, title: str, cases: list[int]) -> str:
    questions = [f"“{report.cases[case].question[:60]}”" for case in cases[:_MOST_NAMED]]
    more = ", and more" if len(cases) > _MOST_NAMED else ""
    return f" {title}: {plain(', '.join(questions))}{more}" if cases else ""


def _chart(ws: Workspace, report: Report) -> None:
    """A score that lacks answers would be drawn too low, so it is left out."""
    scores = [score for score in report.scores if not score.errors]
    if not scores:
        return
    by_cost = len(report.models) > 1 and all(score.cost for score in scores)
    series = []
    for score, symbol in zip(scores, cycle(_SYMBOLS)):
        tokens = round((score.input_tokens + score.output_tokens) / score.total)
        across = ws.costs.money.convert(score.cost) if by_cost else tokens
        series.append(
            {
                "type": "scatter",
                "name": column_name(report, score.variant, score.model),
                "data": [[across, round(100 * score.passed / score.total)]],
                "symbol": symbol,
                "symbolSize": 14,
            }
        )
    across_name = f"Cost ({ws.costs.money.currency})" if by_cost else "Tokens a case"
    legend_height = 14 * len(series)
    chart = {
        "animation": False,
        "tooltip": {"show": False},
        "grid": {"left": 50, "right": 20, "top": 20 + legend_height, "bottom": 30},
        "xAxis": {"type": "value", "name": across_name, "nameLocation": "middle", "nameGap": 28},
        "yAxis": {
            "type": "value",
            "min": 0,
            "max": 100,
            "axisLabel": {"formatter": "{value}% right"},
        },
        "legend": {"top": 0, "itemWidth": 14},
        "series": series,
    }
    st.echarts_chart(chart, height=240 + legend_height, alt="Right answers against what they took")


def _grid(report: Report) -> int | None:
    """Returns the place of the case that is selected."""
    import pandas as pd

    size = len(report.cases)
    verdicts = {}
    for score in report.scores:
        name = column_name(report, score.variant, score.model)
        verdicts[name] = [_cell(score.cases[case::size]) for case in range(size)]
    columns = {_QUESTION: [case.question for case in report.cases]}
    if any(case.model_written for case in report.cases):
        columns[_AUTHOR] = ["yes" if case.model_written else "" for case in report.cases]
    event = st.dataframe(
        pd.DataFrame(columns | verdicts).style.map(_colour, subset=list(verdicts)),
        hide_index=True,
        column_config={_QUESTION: st.column_config.TextColumn(width="large")},
        key=f"evals-grid-{report.id}",
        on_select="rerun",
        selection_mode="single-row",
        alt="Each case's verdict for each variant and model. Tick a case to open it",
    )
    return next(iter(event["selection"]["rows"]), None)


def _colour(cell: object) -> str:
    shades = [shade for word, shade in _SHADES.items() if str(cell).startswith(word)]
    return f"background-color: {shades[0]}" if shades else ""


def _cell(repeats: list[Outcome]) -> str:
    stages = Counter(outcome.stage for outcome in repeats)
    passes = stages.pop(None, 0)
    errors = stages.pop("error", 0)
    if errors == len(repeats):
        return "no verdict"
    text = "right"
    if stages:
        text = f"{'unsteady' if passes else 'wrong'}: {stages.most_common(1)[0][0]}"
    if len(repeats) > 1:
        text += f" ({passes} of {len(repeats) - errors} right)"
    is_judged = any(outcome.judged_by for outcome in repeats)
    return f"{text} (a model's verdict)" if is_judged else text
