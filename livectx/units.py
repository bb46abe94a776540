"""Numbers as people read them."""

import math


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
    """`$0.0031`, or `4.29 KRW`: small amounts keep two significant digits. An unknown price never reads as zero."""
    if usd is None:
        return "unknown"
    amount = usd if currency == "USD" else usd * rate
    decimals = (
        0
        if abs(amount) >= 1000 or not amount
        else min(max(2, 1 - math.floor(math.log10(abs(amount)))), 8)
    )
    number = f"{abs(amount):,.{decimals}f}"
    return ("-" if amount < 0 else "") + (
        f"${number}" if currency == "USD" else f"{number} {currency}"
    )
