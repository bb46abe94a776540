import json

from hypothesis import given
from hypothesis import strategies as st

from livectx.shrink.tokens import count_both, count_tokens

WORDS = [
    "a",
    "It's",
    "HTTP",
    "서울에서",
    "東京",
    "é",
    "e\u0301",
    "²",
    "42",
    " ",
    "\n",
    '"',
    "/",
    "!?",
]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=30, max_size=90).map(" ".join)


@given(st.lists(TEXTS | st.text(), max_size=3), st.booleans())
def test_counting_long_strings_once_gives_the_exact_counts(texts, escaped):
    spaced = json.dumps(texts, indent=2, ensure_ascii=escaped)
    minified = json.dumps(texts, separators=(",", ":"), ensure_ascii=False)
    assert count_both(spaced, minified) == (count_tokens(spaced), count_tokens(minified))


def test_a_large_response_of_long_texts_has_exact_counts(api, call):
    body = json.dumps([{"id": n, "text": f"some words of text {n} " * 100} for n in range(50)])
    api.answer(body)
    result = call(max_tokens=0)
    assert result.raw_tokens == count_tokens(body)
    assert result.tokens == count_tokens(result.text)
