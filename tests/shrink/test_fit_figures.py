"""The figures in the notice of a result that was cut: each is exact or absent."""

import json
import re
from collections import Counter
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livectx import samples
from livectx.shrink import jsontext
from livectx.shrink.fit import Question, fit

ORDERS = samples.orders(1000)
SALES = [{"shop": f"Shop {number}", "sales": number} for number in range(1, 901)]


def notice(records, message="", limit=2000, **options):
    text = jsontext.dumps({"rows": records})
    result = fit(text, limit, is_json=True, question=Question(message), **options)
    return json.loads(result.text)["_truncated"]


def test_each_value_of_a_field_with_few_has_its_count():
    counts = Counter(order["status"] for order in ORDERS)
    said = notice(ORDERS, "취소된 주문은 몇 건이야?")
    for status, count in counts.items():
        assert f"{status}: {count}" in said


def test_the_highest_has_its_record():
    best = max(ORDERS, key=lambda order: order["amount"])
    assert f"highest {best['amount']} ({best['id']}" in notice(ORDERS)


@pytest.mark.parametrize(
    ("message", "holds"),
    [
        ("How many have an amount over 500?", lambda order: order["amount"] > 500),
        ("amount가 500 이상인 것은 몇 건?", lambda order: order["amount"] >= 500),
        ("数量が2以下の注文は何件？", lambda order: order["quantity"] <= 2),
        ("How many have quantity 3?", lambda order: order["quantity"] == 3),
        ("How many with an amount between 20 and 50?", lambda order: 20 <= order["amount"] <= 50),
        ("How many in March?", lambda order: order["date"].startswith("2026-03")),
        ("How many before 2026-02-10?", lambda order: order["date"] < "2026-02-10"),
        ("How many in July 2026 or later?", lambda order: order["date"] >= "2026-07"),
        ("3월부터 5월까지 몇 건?", lambda order: "2026-03" <= order["date"] < "2026-06"),
        ("How many are not delivered?", lambda order: order["status"] != "delivered"),
        (
            "How many Monitors went to Seoul?",
            lambda order: order["product"] == "Monitor" and order["city"] == "Seoul",
        ),
    ],
)
def test_the_first_count_is_the_one_that_was_asked_for(message, holds):
    first = re.search(r"count with [^;]*?: ([\d,]+)", notice(ORDERS, message))
    assert first[1] == f"{len(list(filter(holds, ORDERS))):,}"


def test_a_sum_over_the_records_that_match():
    amounts = [Decimal(str(order["amount"])) for order in ORDERS if order["city"] == "Jeju"]
    said = notice(ORDERS, "What is the total amount in Jeju?")
    assert f"over the {len(amounts)} with city = Jeju" in said
    assert f"sum {sum(amounts)}" in said


def test_a_figure_over_the_records_that_hold_a_word():
    amounts = [order["amount"] for order in ORDERS if order["customer"].startswith("Emma ")]
    said = notice(ORDERS, "What is the highest amount by emma?")
    assert f"over the {len(amounts)} with the word 'emma'" in said
    assert f"highest {max(amounts)}" in said


def test_conditions_that_no_record_meets_together():
    said = notice(ORDERS, "How many orders did 김민준 send to London?")
    assert "No record has customer = 김민준 and city = London" in said


@pytest.mark.parametrize("form", ["{}", "{:,}", "${:,}.00", "{:,}원", "{} km/h"])
def test_numbers_written_as_text_count(form):
    records = [{"name": f"n{number}", "price": form.format(number * 10)} for number in range(900)]
    records.append({"name": "unknown", "price": "N/A"})
    said = notice(records)
    assert f"price (900 values): lowest {form.format(0)} (n0)" in said
    assert f"highest {form.format(8990)} (n899), sum 4045500" in said


@pytest.mark.parametrize("odd", ["about 5", "5 lb", "1,5", True])
def test_a_field_that_is_not_all_numbers_has_no_sum(odd):
    records = [{"weight": f"{number} kg"} for number in range(900)] + [{"weight": odd}]
    assert "sum" not in notice(records, "What is the total weight?")


def test_amounts_in_several_currencies_are_not_compared():
    records = [{"amount": n, "currency": ("USD", "KRW")[n % 2]} for n in range(900)]
    assert "sum" not in notice(records, "What is the total amount?")
    assert "sum 202050" in notice(records, "What is the total amount in USD?")


def test_na_among_words_is_a_value():
    records = [{"n": number, "region": ("EU", "NA", "NA")[number % 3]} for number in range(900)]
    assert "count with region = NA: 600" in notice(records, "How many are in NA?")


def test_ids_are_not_summed():
    assert "sum" not in notice([{"user_id": n, "zip": f"{n:05}"} for n in range(900)])


def test_times_are_compared_across_zones():
    records = [{"at": "2026-01-01T20:00:00+09:00"}] * 900 + [{"at": "2026-01-01T12:00:00Z"}]
    assert "latest 2026-01-01T12:00:00Z" in notice(records)


@pytest.mark.parametrize("label", ["Total", "합계", "合計", "Grand total:", ""])
@pytest.mark.parametrize("first", [False, True])
def test_a_row_of_totals_is_no_record(label, first):
    total = {"shop": label, "sales": 405450}
    said = notice([total, *SALES] if first else [*SALES, total])
    assert "all 900 items" in said
    assert "highest 900 (Shop 900), sum 405450" in said


def test_a_company_called_total_is_a_record():
    assert "all 901 items" in notice([*SALES, {"shop": "Total", "sales": 1000}])


def test_figures_say_when_they_cover_only_part():
    said = notice(ORDERS, partial=True)
    assert "over the 1,000 items in 'rows' at hand only" in said
    assert "over all" not in said


def test_a_small_model_gets_only_the_count_that_was_asked_for():
    count = [order["status"] for order in ORDERS].count("pending")
    said = notice(ORDERS, "How many are pending?", plain=True)
    assert re.findall(r"\d+", said) == [str(count)]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.decimals(-(10**12), 10**12, places=3), min_size=2, max_size=9))
def test_a_sum_is_exact(amounts):
    records = [{"amount": jsontext.Number(f"{amount:f}")} for amount in amounts] * 200
    said = notice(records, "What is the total amount?", limit=400)
    assert Decimal(re.search(r"sum (-?[\d.]+\d)", said)[1]) == sum(amounts) * 200


CELLS = st.sampled_from(
    [None, True, 0, 7, 1.5, 10**30, "", "7", "1e999", "Total", "2026-13-45", "2026-01-05", "\ud83d"]
) | st.text(max_size=30)
KEYS = st.sampled_from(["id", "name", "date", "amount", "currency", "total", "", "0", "\ud83d"])
RECORDS = st.recursive(
    CELLS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4)
)
MESSAGES = st.sampled_from(
    ["", "How many have amount over 5?", "top 3 name", "7", "latest in January 2026 at 3pm"]
) | st.text(max_size=20)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(RECORDS, min_size=1, max_size=5), MESSAGES, st.booleans())
def test_any_records_give_valid_json_within_the_limit(records, message, plain):
    many = records * 30
    by_id = {str(number): record for number, record in enumerate(many)}
    for value in (many, {"a": many, "b": many}, by_id):
        text = jsontext.dumps(value)
        result = fit(text, 200, is_json=True, question=Question(message), handle="r", plain=plain)
        assert result.tokens <= 200
        assert type(json.loads(result.text.encode())) is type(value)
