"""`livectx costs`."""

import sys
from typing import TYPE_CHECKING

import click

import livectx
from livectx import units
from livectx.cli.options import json_option
from livectx.cli.output import print_json, print_table, say
from livectx.errors import UsageError

if TYPE_CHECKING:
    from livectx.costs.bill import Bill
    from livectx.costs.report import Report


@click.command()
@click.option(
    "--days",
    type=click.IntRange(1, 10_000),
    default=30,
    metavar="N",
    help="The latest N days, with today. By default 30.",
)
@click.option("--forecast", is_flag=True, help="A month's bill, by what those days show.")
@click.option(
    "--messages-per-day",
    type=click.FloatRange(0, 1e9),
    metavar="N",
    help="For --forecast. By default 1,000.",
)
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV that opens in a spreadsheet.")
def costs(
    days: int, forecast: bool, messages_per_day: float | None, as_json: bool, as_csv: bool
) -> None:
    """Show what each context used and cost, in the currency of Settings."""
    from livectx.costs import statements
    from livectx.costs.assumptions import Assumptions
    from livectx.costs.period import Filter, Period

    if as_json and as_csv:
        raise UsageError("Choose --json or --csv, not both.")
    if messages_per_day is not None and not forecast:
        raise UsageError("--messages-per-day is for --forecast.")
    chosen = Filter(Period.latest(days, None))
    with livectx.Workspace() as ws:
        money = ws.costs.money
        if forecast:
            assumed = None if messages_per_day is None else Assumptions(messages_per_day)
            bill = ws.costs.bill(assumed, chosen)
            if as_json:
                print_json(statements.bill_json(bill, money))
            elif as_csv:
                sys.stdout.buffer.writelines(statements.bill_csv(bill, money))
            else:
                _print_bill(bill, money)
            return
        report = ws.costs.report(chosen)
        if as_json:
            print_json(statements.report_json(report, money))
        elif as_csv:
            sys.stdout.buffer.writelines(statements.report_csv(report, money))
        else:
            _print_report(report, money)


def _print_report(report: "Report", money: units.Money) -> None:
    from livectx.costs.report import CONVERSATION

    groups = [(report.name(context), totals) for context, totals in report.contexts.items()]
    if report.conversation.model_tokens:
        groups.append((CONVERSATION, report.conversation))
    groups.append(("Total", report.totals))
    rows = [
        (
            name,
            *(f"{count:,}" for count in (row.calls, row.live, row.cached, row.failed, row.refused)),
            f"{units.size(row.raw_bytes)} → {units.size(row.bytes)}",
            f"{row.raw_tokens:,} → {row.tokens:,}",
            money(row.api_cost),
            money.at_least(row.model_cost, complete=not row.unpriced_tokens),
        )
        for name, row in groups
    ]
    say(f"{report.filter.period.first} to {report.filter.period.last}\n")
    counts = ("CALLS", "LIVE", "CACHED", "FAILED", "REFUSED")
    print_table(("CONTEXT", *counts, "BYTES", "TOKENS", "API COST", "MODEL COST"), rows)


def _print_bill(bill: "Bill", money: units.Money) -> None:
    from livectx.costs import tables

    say(f"A month: {money.at_least(*bill.total())}\n{bill.summary}\n")
    for table in (tables.lines(bill, money), tables.comparison(bill, money)):
        if table:
            print_table([name.upper() for name in table[0]], [list(row.values()) for row in table])
            say("")
    for note in bill.notes:
        say(note)
