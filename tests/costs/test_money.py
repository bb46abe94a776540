import pytest

from livectx.units import Money


@pytest.mark.parametrize(
    ("usd", "text"),
    [
        (None, "unknown"),
        (0, "$0"),
        (0.175, "$0.175"),
        (0.025 * 7, "$0.175"),
        (0.0031, "$0.0031"),
        (0.00000015, "$0.00000015"),
        (0.5, "$0.50"),
        (0.99999, "$1.00"),
        (1.175, "$1.18"),
        (150, "$150.00"),
        (1234.5, "$1,235"),
        (-0.02, "-$0.02"),
    ],
)
def test_dollars(usd, text):
    assert Money()(usd) == text


@pytest.mark.parametrize(
    ("currency", "rate", "usd", "text"),
    [
        ("KRW", 1300, 0.175, "228 KRW"),
        ("krw", 1300, 0.0033, "4.29 KRW"),
        ("KRW", 1300, 361.5, "469,950 KRW"),
        ("EUR", 0.5, 11, "5.50 EUR"),
        ("usd", 1300, 2, "$2.00"),
    ],
)
def test_the_currency_in_settings(ws, currency, rate, usd, text):
    ws.settings.update(currency=currency, currency_rate=rate)
    assert ws.costs.money(usd) == text
