import json

from livectx.shrink.tokens import count_tokens


def test_a_large_response_of_long_texts_has_exact_counts(api, call):
    body = json.dumps([{"id": n, "text": f"some words of text {n} " * 100} for n in range(50)])
    api.answer(body)
    result = call(max_tokens=0)
    assert result.raw_tokens == count_tokens(body)
    assert result.tokens == count_tokens(result.text)
