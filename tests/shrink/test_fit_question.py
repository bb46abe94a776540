"""Which records a result keeps for a question."""

import json
from datetime import date

import pytest

from livectx import samples
from livectx.shrink import jsontext
from livectx.shrink.compact import expand
from livectx.shrink.fit import Question, fit

ORDERS = samples.orders(1000)
ONE = ORDERS[873]
PEOPLE = [{"id": number, "name": f"Person {number}", "city": "Lyon"} for number in range(900)]


def fitted(value, message="", limit=2000, arguments=None, earlier="", **options):
    question = Question(message, arguments or {}, earlier, date(2026, 3, 4))
    result = fit(jsontext.dumps(value), limit, is_json=True, question=question, **options)
    assert result.truncated
    assert result.tokens <= limit
    return result


def kept(value, message="", **options):
    return json.loads(fitted(value, message, **options).text)


def orders_for(message, **options):
    return kept({"orders": ORDERS}, message, **options)["orders"]


def orders_with(**fields):
    return [order for order in ORDERS if fields.items() <= order.items()]


@pytest.mark.parametrize(
    "wording", ["What about {}?", "is {} shipped", "{}은 어디로 갔어?", "{}の状態は？", "({})"]
)
def test_a_named_record_comes_alone(wording):
    assert orders_for(wording.format(ONE["id"])) == [ONE]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("김민준", "김민준에게 전화해"),
        ("김민준", "민준이는 어디 살아?"),
        ("田中太郎", "田中太郎さんの住所は？"),
        ("田中 太郎", "田中太郎の住所は？"),
        ("スズキ", "ｽｽﾞｷはどこ？"),
        ("José Müller", "where does jose muller live"),
        ("Иван Петров", "Где живёт Иван Петров?"),
        ("Elizabeth_II", "Where is Elizabeth II?"),
        ("Ana Lima", "What is Lima's city?"),
    ],
)
def test_a_name_matches_in_any_script(name, message):
    person = {"id": 7000, "name": name, "city": "Oslo"}
    assert kept([*PEOPLE, person], message)[:-1] == [person]


@pytest.mark.parametrize(
    "day",
    ["2026-03-05", "March 5, 2026", "5th of March", "2026/3/5", "3월 5일에", "2026年3月5日の"],
)
def test_a_date_matches_however_it_is_written(day):
    assert orders_for(f"Orders: {day}") == orders_with(date="2026-03-05")


@pytest.mark.parametrize("written", ["03/25/2026", "25.03.2026", "2026. 3. 25.", 1774400000])
def test_a_date_matches_however_the_api_writes_it(written):
    other = 1674400000 if isinstance(written, int) else written.replace("2026", "2025")
    events = [{"n": number, "time": other} for number in range(900)] + [{"n": 0, "time": written}]
    assert kept(events, "What happened on 25 March 2026?")[:-1] == events[-1:]


@pytest.mark.parametrize("message", ["Tomorrow's orders?", "내일 주문은?", "明日の注文"])
def test_tomorrow_is_a_date(message):
    assert orders_for(message) == orders_with(date="2026-03-05")


def test_today_does_not_narrow_records_that_are_not_a_series():
    tickets = [
        {"title": f"Ticket {n}", "updated": f"2026-03-0{n % 9 + 1}", "is": "open" if n else "new"}
        for n in range(900)
    ]
    assert "count with is = open: 899" in fitted(tickets, "How many are open today?").text
    assert "updated in" not in fitted(tickets, "How many are open today?").text


def test_a_category_in_passing_does_not_hide_a_rare_word():
    articles = [{"topic": "support" if n < 9 else "other", "text": f"Tip {n}"} for n in range(900)]
    articles.append({"topic": "other", "text": "Refunds take 45 days."})
    assert articles[-1] in kept(articles, "Can support refund me?")


def test_words_that_stand_together_rank_first():
    notes = [{"text": f"Red sky and a fox, {number}"} for number in range(900)]
    notes.append({"text": "A red fox ran"})
    assert notes[-1] in kept(notes, "Who saw the red fox?")


def test_a_time_of_day_picks_the_hour():
    times = [f"2026-01-{day:02}T{hour:02}:00" for day in range(1, 31) for hour in range(24)]
    hourly = {"time": times, "rain": list(range(720))}
    result = kept({"hourly": hourly}, "1월 2일 오후 3시에 비 와?")
    assert result["hourly"] == {"time": ["2026-01-02T15:00"], "rain": [39]}


def test_fields_narrow_each_other_and_values_of_one_field_do_not():
    found = orders_for("Refunded orders from Jeju or Austin")
    cities = ("Jeju", "Austin")
    assert found == [order for order in orders_with(status="refunded") if order["city"] in cities]


def test_a_small_id_matches_but_the_size_of_a_ranking_does_not():
    people = [person | {"score": person["id"] * 7 % 900} for person in PEOPLE]
    assert kept(people, "Where is id 3?")[:-1] == [people[3]]
    best = kept(people, "The top 3 by score")[:-1]
    assert sorted(person["score"] for person in best) == [897, 898, 899]


def test_arguments_count_as_the_question():
    assert orders_for("And that one?", arguments={"order": ONE["id"], "limit": 4}) == [ONE]


def test_the_turn_before_counts_only_when_this_one_matches_nothing():
    earlier = f"Who placed {ONE['id']}?"
    assert orders_for("And what did it cost?", earlier=earlier) == [ONE]
    assert orders_for(f"And {ORDERS[5]['id']}?", earlier=earlier) == [ORDERS[5]]


def test_the_model_is_told_when_nothing_matches():
    result = kept({"orders": ORDERS}, "Is ORD-100 cancelled?")
    assert "Nothing in the whole result matches 'ORD-100'" in result["_truncated"]


def test_an_argument_that_the_api_does_not_repeat_is_not_reported_missing():
    result = fitted(PEOPLE, "Who is in Narnia?", arguments={"land": "Narnia"})
    assert "Nothing" not in result.text


def test_a_summary_fills_the_room_even_if_a_word_matches():
    notes = [{"text": f"Note on topic {number}"} for number in range(900)] + [{"text": "Good news"}]
    assert fitted(notes, "Summarise the news").tokens > 1800


def test_with_no_question_the_first_records_are_called_the_first():
    result = kept({"orders": ORDERS})
    count = len(result["orders"])
    assert result["orders"] == ORDERS[:count]
    assert f"the first {count} of 1,000 items in 'orders'" in result["_truncated"]
    assert f"latest {ORDERS[-1]['date']}" in result["_truncated"]


def test_every_list_that_is_cut_is_named():
    result = kept({name: list(PEOPLE) for name in "abcde"})
    for name in "abcde":
        assert f"the first {len(result[name])} of 900 items in '{name}'" in result["_truncated"]


@pytest.mark.parametrize("width", [3, 60])
def test_a_header_is_never_cut(width):
    columns = [f"measurement_{number}" for number in range(width)]
    rows = [list(range(row, row + width)) for row in range(width if width > 3 else 900)]
    result = kept({"columns": columns, "rows": rows}, limit=900)
    assert result["columns"] == columns
    assert result["rows"][0] == rows[0]


def test_a_first_row_that_is_a_header_stays():
    rows = [list(ONE), *(list(order.values()) for order in ORDERS)]
    assert kept(rows, f"Show {ONE['id']}")[:-1] == [list(ONE), list(ONE.values())]


def test_one_large_record_does_not_crowd_out_small_ones():
    records = [{"id": 0, "text": "word " * 9000}]
    records += [{"id": number, "text": "short"} for number in range(1, 40)]
    assert kept(records)[1:-1] == records[1:]


def test_a_record_that_is_too_large_loses_its_least_useful_fields():
    links = {f"link{number}": f"https://example.com/{number}" for number in range(100)}
    record = links | {"notes": "word " * 5000, "name": "Ada", "salary": 5100}
    result = kept(record, "What is the salary?", limit=200)
    assert result["salary"] == 5100
    assert result["name"] == "Ada"


def test_a_long_string_keeps_the_passage_that_was_asked_about():
    body = "Nothing to see here.\n\n" * 4000 + "Refunds take 45 days.\n\n" + "The end.\n\n" * 900
    assert "45 days" in kept({"id": 7, "body": body}, "How long does a refund take?")["body"]


def test_nested_records_keep_their_parent():
    teams = [
        {"team": name, "members": [{"name": f"{name}{n}", "pay": n} for n in range(300)]}
        for name in ("Red", "Blue", "Green")
    ]
    result = kept({"teams": teams}, "What does Blue250 earn?")
    assert result["teams"] == [{"team": "Blue", "members": [{"name": "Blue250", "pay": 250}]}]


def test_records_beside_paging_in_a_list():
    result = kept([{"page": 1}, ORDERS], f"Show {ONE['id']}")
    assert result[:2] == [{"page": 1}, [ONE]]


def test_a_map_keeps_the_key_that_was_asked_for():
    rates = {order["date"]: {"KRW": order["amount"]} for order in ORDERS}
    result = kept({"rates": rates}, "The rate on 9 November?")
    assert result["rates"] == {"2026-11-09": rates["2026-11-09"]}


def test_the_compact_form_is_fitted_too():
    result = fitted({"orders": ORDERS}, f"Show {ONE['id']}", compacted=True)
    assert expand(result.text)["orders"] == [ONE]


def test_a_lone_surrogate_in_the_key_of_a_list():
    result = fitted({"cut\ud83d": PEOPLE, "also": "\ud83d"}, handle="r1")
    assert result.text.encode()
    assert result.notice.encode()


def test_the_reason_for_each_record_is_given():
    [part] = fitted(ORDERS, f"Show {ONE['id']}").kept
    assert ONE["id"] in part.part
    assert part.reason == f"id = {ONE['id']}"


def test_the_way_to_the_rest_is_given_only_with_a_handle():
    assert "query_result" not in fitted({"orders": ORDERS}).text
    text = fitted({"orders": ORDERS}, handle="r7").text
    assert "call query_result with result 'r7'" in text
    assert "data.orders is an array whose items have id (string), date (date as a string)" in text


def test_a_small_model_gets_only_the_fields_that_it_was_asked_for():
    [order] = orders_for(f"What is the status of {ONE['id']}?", plain=True)
    assert order["status"] == ONE["status"]
    assert "quantity" not in order


def fitted_text(text, message):
    return fit(text, 500, is_json=False, question=Question(message)).text


def test_markdown_passages_come_with_their_headings():
    filler = "".join(f"## Topic {n}\n\nSome words on topic {n}.\n\n" for n in range(900))
    returns = "## Returns\n\nIntro.\n\n### Time\n\n환불은 45일 걸립니다.\n\n"
    text = f"# Guide\n\n{filler}{returns}{filler}"
    body = fitted_text(text, "환불이 얼마나 걸려?").rpartition("\n[")[0]
    assert body == "# Guide\n…\n## Returns\n…\n### Time\n\n환불은 45일 걸립니다."


def test_a_markdown_table_keeps_its_header():
    rows = "".join(f"| {order['id']} | {order['city']} |\n" for order in ORDERS)
    text = fitted_text(f"Our orders:\n\n| id | city |\n|---|---|\n{rows}", f"Where is {ONE['id']}?")
    assert text.startswith(f"| id | city |\n|---|---|\n…\n| {ONE['id']} | {ONE['city']} |\n[")


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_csv_text_keeps_its_header(separator):
    lines = [separator.join(map(str, row)) for row in [ONE, *map(dict.values, ORDERS)]]
    text = fitted_text("\n".join(lines), f"Show {ONE['id']}")
    assert text.split("\n")[:-1] == [lines[0], lines[874]]


def test_json_lines_are_records():
    text = fitted_text("\n".join(map(jsontext.dumps, ORDERS)), f"Show {ONE['id']}")
    assert json.loads(text.split("\n")[0]) == ONE


def test_text_that_does_not_match_is_cut_at_its_start_and_says_so():
    text = fitted_text("Some words.\n" * 5000, "Where is Zanzibar?")
    assert text.startswith("Some words.")
    assert "Nothing in the whole result matches 'Zanzibar'" in text
