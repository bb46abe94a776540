"""Amounts in the currency that Settings names."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import streamlit as st

from livectx import units
from livectx.store.settings import Settings


class Money(NamedTuple):
    currency: str
    rate: float

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(settings.currency, 1 if settings.currency == "USD" else settings.currency_rate)

    def text(self, usd: float | None) -> str:
        return units.money(usd, self.currency, self.rate)

    def column(self, label: str, amounts: Iterable[float], help: str | None = None) -> Any:
        """For converted amounts in a table, with enough decimals that the smallest does not read as zero."""
        smallest = min((amount for amount in amounts if amount > 0), default=1)
        decimals = 0 if smallest >= 1000 else min(max(2, 1 - math.floor(math.log10(smallest))), 8)
        if self.currency == "USD":
            return st.column_config.NumberColumn(label, format=f"$%,.{decimals}f", help=help)
        return st.column_config.NumberColumn(
            f"{label} ({self.currency})", format=f"%,.{decimals}f", help=help
        )
