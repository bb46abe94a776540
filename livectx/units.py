"""Numbers as people read them."""

from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

_WITHOUT_CENTS = ("KRW", "JPY")


def size(count: float) -> str:
    """`12.4 KB`, in powers of 1,000."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3)):
        if count >= scale * 0.99995:
            return f"{count / scale:,.1f} {unit}"
    return f"{count:.0f} B"


def tokens(count: float) -> str:
    return f"{count:,.0f} token{'' if round(count) == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.0f} ms" if seconds >= 0.0095 else f"{seconds * 1000:.1f} ms"
    for unit, scale in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= 2 * scale:
            return f"{seconds / scale:,.0f} {unit}"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


def money(usd: float | None, currency: str = "USD", rate: float = 1) -> str:
    """`$0.175`, `$5.77` or `228 KRW`: three digits at least. An unknown price never reads as 0."""
    if usd is None:
        return "unknown"
    converted = usd if currency == "USD" else usd * rate
    amount = Decimal(f"{abs(converted):.12g}")
    whole = currency in _WITHOUT_CENTS or amount >= 1000 or not amount
    least_decimals = 0 if whole else 2
    step = Decimal(10) ** min(amount.adjusted() - 2, -least_decimals)
    rounded = ((amount / step).to_integral_value(ROUND_HALF_UP) * step).normalize()
    decimals = max(len(f"{rounded:f}".partition(".")[2]), least_decimals)
    number = f"{rounded:,.{decimals}f}"
    sign = "-" if converted < 0 else ""
    return f"{sign}${number}" if currency == "USD" else f"{sign}{number} {currency}"


class Money(NamedTuple):
    """Writes amounts of US dollars in one currency. `ws.costs.money` is the one in Settings."""

    currency: str = "USD"
    rate: float = 1

    def __call__(self, usd: float | None) -> str:
        return money(usd, self.currency, self.rate)
