"""Numbers as people read them."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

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


def number(amount: float, decimals: int = 0) -> str:
    """`0.175`, `5.77` or `1,235`: three significant digits at least, and `decimals` at least."""
    exact = Decimal(f"{amount:.12g}")
    step = Decimal(10) ** min(exact.adjusted() - 2, -decimals)
    rounded = ((exact / step).to_integral_value(ROUND_HALF_UP) * step).normalize()
    _, _, fraction = f"{rounded:f}".partition(".")
    return f"{rounded:,.{max(len(fraction), decimals)}f}"


@dataclass(frozen=True)
class Money:
    """Writes amounts of US dollars in one currency. `ws.costs.money` is the one in Settings."""

    currency: str = "USD"
    rate: float = 1

    def __call__(self, usd: float | None) -> str:
        """`$0.175`, `$5.77` or `228 KRW`. An unknown price never reads as zero."""
        if usd is None:
            return "unknown"
        amount = abs(usd * self.rate)
        has_cents = 0 < amount < 1000 and self.currency not in _WITHOUT_CENTS
        digits = number(amount, 2 if has_cents else 0)
        sign = "-" if usd < 0 else ""
        return f"{sign}${digits}" if self.currency == "USD" else f"{sign}{digits} {self.currency}"

    def at_least(self, usd: float, complete: bool) -> str:
        """A sum that, unless `complete`, lacks a part whose price is unknown."""
        if complete:
            return self(usd)
        return f"{self(usd)} + unknown" if usd else self(None)

    def convert(self, usd: float | None) -> float | None:
        return None if usd is None else float(f"{usd * self.rate:.12g}")
