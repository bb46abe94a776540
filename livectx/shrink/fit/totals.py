"""Telling a row of totals from a record."""

import re
from decimal import Decimal

from livectx.shrink.fit.columns import Column

_TOTAL = re.compile(
    r"\W*(?:(?:grand )?totals?|sum|all|overall"
    r"|합 ?계|총 ?계|총합|계|전체|전국|合計|総計|計|総数|全国)\W*",
    re.IGNORECASE,
)
_SUBTOTALS = frozenset(["Subtotal", "subtotal", "SUBTOTAL", "Sub-total", "소계", "小計"])
_ROUNDING = Decimal("0.005")


def total_rows(columns: list[Column], count: int) -> set[int]:
    """The rows of subtotals, and a first or last row that sums up the others."""
    columns = [column for column in columns if not column.is_repeated]
    texts = [column for column in columns if str in column.types]
    totals: set[int] = set()
    for column in texts:
        if not column.distinct.isdisjoint(_SUBTOTALS):
            totals |= column.rows_with(_SUBTOTALS)
    if count < 4 or len(totals) * 2 > count:
        return set()
    for row, end in ((count - 1, -1), (0, 0)):
        cells = [str(column.values[end]) for column in texts if column.rows[end] == row]
        is_labelled = any(map(_TOTAL.fullmatch, cells))
        others = count - len(totals) - 1
        has_gaps = any(len(text.rows) >= others and text.rows[end] != row for text in texts)
        if not is_labelled and not has_gaps:
            continue
        measures = [column for column in columns if column.rows[end] == row and column.is_measure]
        shares = [_share(column, end, totals) for column in measures]
        if _is_total(shares, is_labelled, has_gaps):
            totals.add(row)
    return totals


def _is_total(shares: list[Decimal], is_labelled: bool, has_gaps: bool) -> bool:
    """A label is not enough, since a company may be called Total; nor is a sum, by chance."""
    if not is_labelled:
        return bool(shares) and all(share == 1 for share in shares)
    if has_gaps:
        return any(share >= 1 - _ROUNDING for share in shares)
    return any(abs(share - 1) <= _ROUNDING for share in shares)


def _share(column: Column, end: int, totals: set[int]) -> Decimal:
    """The first or the last value, as a share of the sum of the others."""
    numbers = list(map(Decimal, column.numbers or []))
    others = [number for row, number in zip(column.rows, numbers, strict=True) if row not in totals]
    try:
        return numbers[end] / (sum(others) - numbers[end])
    except ArithmeticError:
        return Decimal(0)
