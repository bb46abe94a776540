"""The language that an audience reads: its words, dates, numbers and money.

English is written in the source, as `_("…")`. The other languages are the gettext catalogues in
`locale/`. They are compiled in memory, so there is no compiled file to go stale.
"""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

from livectx.units import Money

LANGUAGES = {"en": "English", "ko": "한국어"}
CATALOGUES = Path(__file__).with_name("locale")


def N_(message: str) -> str:
    """Marks a message that is translated later, where its language is known."""
    return message


@dataclass(frozen=True)
class Language:
    code: str = "en"

    def gettext(self, message: str) -> str:
        return _translations(self.code).gettext(message)

    def moment(self, at: float, zone: tzinfo | None) -> str:
        """`January 4, 2027, 16:30 KST`."""
        from babel.dates import format_date

        _ = self.gettext
        local = datetime.fromtimestamp(at).astimezone(zone)
        day = format_date(local.date(), "long", self.code)
        return _("{day}, {time}").format(day=day, time=f"{local:%H:%M %Z}")

    def number(self, amount: float) -> str:
        from babel.numbers import format_decimal

        return format_decimal(amount, locale=self.code)

    def money(self, usd: float, money: Money) -> str:
        """In the currency of `money`. An amount that is not zero never reads as zero."""
        from babel.numbers import format_currency, get_currency_precision

        _ = self.gettext
        amount = usd * money.rate
        least = 10 ** -get_currency_precision(money.currency)
        if 0 < amount < least:
            written = format_currency(least, money.currency, locale=self.code)
            return _("under {amount}").format(amount=written)
        return format_currency(amount, money.currency, locale=self.code)


ENGLISH = Language()


@cache
def _translations(code: str) -> NullTranslations:
    if code == ENGLISH.code:
        return NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with (CATALOGUES / f"{code}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)
