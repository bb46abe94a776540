import pytest

from livectx.definition import from_table, to_table
from livectx.errors import UsageError
from livectx.evals.plan import overridden
from livectx.evals.usual import draft_variant, usual_variants


def context(**keys):
    return from_table({"name": "Stock", "url": "http://sample.invalid/rates"} | keys)


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ({}, ["compact", "pull"]),
        ({"mode": "pull", "picks": ["a"]}, ["unprocessed", "compact", "push"]),
        ({"mode": "pull", "method": "POST", "compact": True}, ["unprocessed"]),
        ({"mode": "pull", "confirm": True}, ["compact"]),
    ],
)
def test_only_variants_that_differ_are_offered(keys, names):
    assert [variant.name for variant in usual_variants([context(**keys)])] == names


def test_unprocessed_undoes_every_step():
    saved = context(picks=["a"], most_items=2, compact=True, process="return 1")
    keys = usual_variants([saved])[0].contexts["Stock"]
    assert to_table(overridden(saved, keys)) == to_table(context())


def test_the_draft_variant_makes_the_draft_of_the_saved_context():
    saved = context(notes="Old", picks=["a"], headers={"A": "1", "B": "2"})
    draft = context(notes="New", headers={"B": "3"})
    keys = draft_variant([(saved, draft)]).contexts["Stock"]
    assert to_table(overridden(saved, keys)) == to_table(draft)


def test_a_draft_with_a_pasted_key_does_not_run_without_it():
    draft = context(headers={"Authorization": "Bearer abcdef0123456789abcdef"})
    with pytest.raises(UsageError, match="new key"):
        draft_variant([(context(), draft)])
