"""A draft's life: kept, merged, undone, tested and saved."""

import os

import pytest

from livectx import Workspace
from livectx.definition import secret_names
from livectx.errors import ConflictError, DefinitionError, NotFoundError
from tests.servers import Reply

KEY = "fake-key-1234"


def files_holding(ws, text):
    files = [path for path in ws.path.rglob("*") if path.is_file()]
    return [path for path in files if text.encode() in path.read_bytes()]


def test_a_draft_that_is_not_valid_survives_a_restart(ws, draft):
    draft.set("headers", "no colon yet")
    draft.set("max_calls_per_day", "-5")
    with Workspace(ws.path) as restarted:
        (kept,) = restarted.drafts.unsaved()
        assert kept.get("headers") == "no colon yet"
        assert kept.get("max_calls_per_day") == "-5"
    assert ws.get("Shop").headers == {}


def test_a_pasted_key_is_kept_privately_until_it_is_saved(ws, api, run_test):
    draft = ws.drafts.new()
    draft.set("url", f"{api.url}/?api_key={KEY}")
    draft.become(draft.context())
    run_test(draft)
    (file,) = files_holding(ws, KEY)
    assert file.parent.name == "drafts"
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600

    with Workspace(ws.path) as restarted:
        kept = restarted.drafts.open(draft.id)
        kept.set("name", "Mine")
        kept.save()
        assert ws.secrets.get(kept.moved_keys[0]) == KEY
    assert [path.name for path in files_holding(ws, KEY)] == ["secrets.toml"]


def test_each_person_has_their_own(ws, draft):
    draft.set("notes", "mine")
    assert ws.drafts.of("another").open(draft.id).get("notes") == ""


def test_a_damaged_draft_hides_no_other(ws, draft):
    ws.drafts.new().set("notes", "damaged")
    (file,) = files_holding(ws, "damaged")
    file.write_text("{")
    draft.set("notes", "whole")
    with Workspace(ws.path) as restarted:
        assert [kept.id for kept in restarted.drafts.unsaved()] == [draft.id]


def test_a_new_draft_keeps_its_own_calls_when_it_is_saved(ws, api, run_test):
    one, other = ws.drafts.new(), ws.drafts.new()
    for draft in (one, other):
        draft.set("url", api.url)
    call = run_test(one)
    run_test(other)
    one.set("name", "One")
    one.save()
    assert [logged.id for logged in ws.log("One")] == [call.id]
    assert ws.calls.requests_sent("One") == (1, 1)
    assert ws.drafts.open(ws.get("One").id) is one
    assert not one.out_of_date


def test_discard_and_each_edit_can_be_undone(ws, draft):
    draft.set("notes", "first")
    draft.set("notes", "second")
    draft.discard()
    assert not draft.changed
    assert list((ws.path / "drafts").iterdir()) == []
    ws.update("Shop", prompt="From elsewhere")
    draft.refresh()
    draft.undo()
    assert draft.get("notes") == "second"
    draft.undo()
    draft.save()
    assert ws.get("Shop").notes == "first"
    assert ws.get("Shop").prompt == "From elsewhere"


def test_edits_to_other_keys_of_one_variable_are_merged(ws, api):
    ws.add(name="a", url=api.url + "/{city}", variables={"city": {"example": "Seoul"}})
    draft = ws.drafts.open("a")
    draft.set("variables.city.description", "Mine")
    ws.update("a", variables={"city": {"example": "Busan"}})
    draft.save()
    assert ws.get("a").variables["city"].description == "Mine"
    assert ws.get("a").variables["city"].example == "Busan"


@pytest.mark.parametrize("theirs", ["return 2", None])
def test_a_key_that_both_changed_needs_a_choice(ws, draft, theirs):
    draft.set("process", "return 1")
    draft.set("notes", "mine")
    saved = ws.update("Shop", process=theirs)
    with pytest.raises(ConflictError, match="Processing Function"):
        draft.save()
    assert ws.get("Shop") == saved
    draft.take_theirs()
    draft.save()
    assert ws.get("Shop").process == saved.process
    assert ws.get("Shop").notes == "mine"


def test_a_reset_does_not_silently_undo_an_edit_made_elsewhere(ws, draft):
    draft.set("process", None)
    ws.update("Shop", process="return 2")
    with pytest.raises(ConflictError):
        draft.save()
    draft.save(overwrite=True)
    assert not ws.get("Shop").has_function


def test_edits_outlive_their_context(ws, draft):
    draft.set("notes", "mine")
    ws.delete("Shop")
    assert ws.drafts.open(draft.id).is_gone
    with pytest.raises(ConflictError, match="deleted"):
        draft.save()
    with pytest.raises(NotFoundError):
        ws.get("Shop")
    draft.save(overwrite=True)
    assert ws.get("Shop").notes == "mine"


def test_a_result_follows_the_function_and_goes_out_of_date_with_the_request(api, draft, run_test):
    assert run_test(draft).text == "2"
    draft.set("process", "return data.items[0]")
    draft.set("notes", "These change no request.")
    assert draft.result().text == "1"
    assert not draft.out_of_date
    assert len(api.seen) == 1
    draft.set("url", f"{api.url}/other")
    assert draft.out_of_date
    draft.undo()
    assert not draft.out_of_date


def test_a_logged_response_is_out_of_date_if_the_saved_request_has_changed(ws, api, draft):
    call = ws.call("Shop")
    draft.hold_latest()
    assert not draft.out_of_date
    ws.update("Shop", url=f"{api.url}/other")
    draft.refresh()
    draft.hold(ws.calls.get(call.id))
    assert draft.out_of_date


@pytest.mark.parametrize("code", ["return {{{", "return data.itemz.length"])
@pytest.mark.parametrize("in_hand", [None, {"items": []}, Reply("down", 500)])
def test_a_broken_function_is_not_saved(ws, api, draft, run_test, code, in_hand):
    ws.call("Shop")
    draft.set("process", code)
    if in_hand:
        api.answer(in_hand)
        run_test(draft)
    with pytest.raises(DefinitionError, match="Not saved"):
        draft.save()
    assert ws.get("Shop").process == "return data.items.length"
    assert draft.get("process") == code


def test_a_function_can_be_mended_for_an_api_that_has_changed(ws, api, draft, run_test):
    run_test(draft)
    api.answer({"rows": [1]})
    assert not run_test(draft).ok
    draft.set("process", "return data.rows.length")
    draft.save()
    assert ws.call("Shop").text == "1"


def test_a_function_for_another_request_is_not_held_to_the_old_response(ws, api, draft):
    ws.call("Shop")
    draft.set("url", f"{api.url}/rows")
    draft.set("process", "return data.rows.length")
    draft.save()
    assert ws.get("Shop").process == "return data.rows.length"


def test_an_import_into_a_new_workspace_brings_no_samples(cli, home, tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('name = "Mine"\nurl = "http://sample.invalid/rates"\n')
    assert cli("import", file).returncode == 0
    with Workspace(home) as ws:
        assert [context.name for context in ws.contexts()] == ["Mine"]
        assert not ws.is_sample(ws.get("Mine"))


def test_a_key_that_left_the_file_is_not_sent_in_place_of_its_successor(ws, api, run_test):
    file = ws.path / "contexts" / "a.toml"
    file.write_text(f'name = "a"\nurl = "{api.url}"\nheaders.X-API-Key = "{KEY}"\n')
    draft = ws.drafts.open("a")
    draft.set("notes", "mine")
    (name,) = secret_names(ws.update("a", prompt="Saving moves the key."))
    ws.secrets.set(name, "fake-key-5678", ws.get("a"))
    run_test(ws.drafts.open("a"))
    draft.save()
    assert api.seen[0].headers["X-API-Key"] == "fake-key-5678"
    assert files_holding(ws, KEY) == []


def test_failed_paging_does_not_turn_green_with_the_next_edit(draft, run_test):
    draft.set("pages", {"items": "data.rows", "next": "data.next"})
    assert not run_test(draft).ok
    draft.set("process", "return data.items")
    assert not draft.result().ok
