"""`livectx eval`."""

import sys
import textwrap
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import livectx
from livectx import units
from livectx.cli.options import json_option
from livectx.cli.output import print_json, print_table, say, warn
from livectx.cli.secrets import check_secrets
from livectx.errors import UsageError

if TYPE_CHECKING:
    from livectx.evals import Plan, Report, Run, Score, Suite


@click.command("eval")
@click.argument("names", metavar="[NAME|FILE.toml]...", nargs=-1)
@click.option(
    "--model",
    "models",
    metavar="PROVIDER:NAME",
    multiple=True,
    help="In place of the model in Settings. Repeatable.",
)
@click.option(
    "--base-url", metavar="URL", help="An OpenAI-compatible server; --model is then only the name."
)
@click.option("--judge", metavar="PROVIDER:NAME", help="Grades rubrics. Default: the first model.")
@click.option(
    "--variant",
    "variants",
    metavar="NAME",
    multiple=True,
    help="Run only this variant, beside `current`. Repeatable.",
)
@click.option("--repeat", type=click.IntRange(1), default=1, help="Ask each case this many times.")
@click.option("--live", is_flag=True, help="Fetch each response anew, and record it.")
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    default=1.0,
    help="Exit with 1 if `current` passes a smaller share. Default: 1.",
)
@click.option("--max-cost", metavar="USD", type=click.FloatRange(0), help="Stop at this cost.")
@click.option(
    "--allow-hosted", is_flag=True, help="Let private contexts go to a hosted model, this once."
)
@json_option
@click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the results as JUnit XML.",
)
def evaluate(
    names: tuple[str, ...],
    models: tuple[str, ...],
    base_url: str | None,
    judge: str | None,
    variants: tuple[str, ...],
    min_score: float,
    as_json: bool,
    junit: Path | None,
    **options: Any,
) -> None:
    """Ask a model the cases of these suites, or of all, and say where each failure arose."""
    from livectx.evals import CURRENT, as_junit

    if junit:
        _write(junit, "")  # so that no earlier result stands for a run that fails
    with livectx.Workspace() as ws:
        options["models"] = [ws.models.parse(model, base_url) for model in models or [None]]
        options["judge"] = ws.models.parse(judge, base_url) if judge else None
        suites, problems = _suites(ws, names)
        plans = _plans(ws, suites, variants, options, problems)
        if not plans:
            raise UsageError("\n".join(problems) or f"There is no suite in {ws.path / 'evals'}.")
        reports: list[Report] = []
        for plan in plans:
            if plan.max_cost is not None:
                spent = sum(report.spent or 0 for report in reports)
                plan = replace(plan, max_cost=plan.max_cost - spent)
            check_secrets(ws, plan.contexts, ask=not as_json)
            reports.append(_run(ws, plan))
            if not as_json:
                _print_report(ws, reports[-1])

    scores = [score for report in reports for score in report.scores]
    if as_json:
        print_json([score.as_json() for score in scores])
    if junit:
        _write(junit, as_junit(reports, problems))
    for problem in problems:
        warn(problem)
    if problems:
        sys.exit(2)
    shares = [score.passed / score.total for score in scores if score.variant == CURRENT]
    sys.exit(0 if min(shares) >= min_score else 1)


def _suites(ws: "livectx.Workspace", names: tuple[str, ...]) -> "tuple[list[Suite], list[str]]":
    """The suites that can be read, and what is wrong with the others."""
    if not names:
        suites, broken = ws.evals.scan()
        return suites, list(map(str, broken))
    by_id = {}
    problems = []
    for name in names:
        try:
            suite = ws.evals.get(name)
            by_id[suite.id] = suite
        except UsageError as error:
            problems.append(str(error))
    return list(by_id.values()), problems


def _plans(
    ws: "livectx.Workspace",
    suites: "list[Suite]",
    variants: tuple[str, ...],
    options: dict[str, Any],
    problems: list[str],
) -> "list[Plan]":
    """Adds to `problems`. Among several suites, a variant need be in only one."""
    anywhere = {name for name in variants for suite in suites if suite.has_variant(name)}
    plans = []
    for suite in suites:
        own = [name for name in variants if suite.has_variant(name) or name not in anywhere]
        try:
            plans.append(ws.evals.plan(suite, variants=own if variants else None, **options))
        except UsageError as error:
            problems.append(str(error))
    return plans


def _run(ws: "livectx.Workspace", plan: "Plan") -> "Report":
    estimate = ws.evals.estimate(plan)
    cost = "an unknown cost" if estimate.cost is None else ws.costs.money(estimate.cost)
    warn(f"{plan.suite.name}: about {estimate.requests:,} model requests, for {cost}.")
    for model in plan.models:
        if model.download_note:
            warn(model.download_note)
    report = ws.evals.start(plan).follow(_show_progress if sys.stderr.isatty() else None)
    if sys.stderr.isatty():
        click.echo("\r\033[K", err=True, nl=False)
    if report.recorded_since:
        warn(f"It used responses recorded since {report.recorded_since}. --live fetches anew.")
    if report.note:
        warn(report.note)
    return report


def _show_progress(run: "Run") -> None:
    done, total = run.progress
    download = run.activity.text if run.activity and run.activity.fraction else ""
    click.echo(f"\r{done:,} of {total:,} {download}\033[K", err=True, nl=False)


def _print_report(ws: "livectx.Workspace", report: "Report") -> None:
    from livectx.evals import changes, differences

    for score in report.scores:
        _print_failures(report, score)
    rows = [
        [
            *(score.suite, score.variant, score.model, f"{score.passed:,} of {score.total:,}"),
            f"{score.input_tokens + score.output_tokens:,}",
            *(ws.costs.money(score.cost), units.duration(score.ms / 1000)),
        ]
        for score in report.scores
    ]
    print_table(["Suite", "Variant", "Model", "Passed", "Tokens", "Cost", "Time"], rows)
    before = ws.evals.previous(report)
    for remark in (*differences(report), *(changes(report, before) if before else ())):
        say(f"{remark.variant}, {remark.model}: {remark}")
    judged = [outcome for outcome in report.outcomes if outcome.judged_by]
    if judged:
        say(f"A model, {judged[0].judged_by}, gave {len(judged):,} of the verdicts.")


def _print_failures(report: "Report", score: "Score") -> None:
    """Each failed case once, and each error once."""
    from livectx.evals import MENDS

    steadiness = score.steadiness()
    failed = {one.case: one for one in score.cases if one.stage not in (None, "error")}
    errors = Counter(one.reason for one in score.cases if one.stage == "error")
    if failed or errors:
        say(f"{score.suite}, {score.variant}, {score.model}")
    for case, outcome in failed.items():
        assert outcome.stage
        passes, verdicts = steadiness[case]
        repeats = f" (passed {passes} of {verdicts} times)" if report.repeat > 1 else ""
        say(f"  [{outcome.stage}] {outcome.question}{repeats}")
        say(f"      {outcome.reason} {MENDS[outcome.stage]}")
        if outcome.answer:
            say(f"      Answer: {textwrap.shorten(outcome.answer, 200, placeholder='…')}")
    for reason, count in errors.items():
        say(f"  [error] {count:,} of {score.total:,}: {reason}")
    if failed or errors:
        say("")


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
