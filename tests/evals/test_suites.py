import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from livectx import Workspace
from livectx.errors import ConflictError, DefinitionError, NotFoundError
from livectx.evals import Case, ExpectedCall, Suite, Variant, suite_text

SHOP = """# Our suite.
name = "Shop"  # short
contexts = ["City weather", "Help search"]

# The usual one.
[[cases]]
question = "Is it raining in Seoul?"
calls = [{ context = "City weather", arguments = { city = ["Seoul", "서울"] } }]
contains = ["rain"]  # or drizzle

# No call is needed.
[[cases]]
question = "Thanks, that is all."
calls = []

[[variants]]
name = "titles only"
contexts."Help search".process = "return data.hits.map((hit) => hit.title)"
"""


@pytest.fixture
def file(ws):
    path = ws.path / "evals" / "shop.toml"
    path.write_text(SHOP, "utf-8")
    return path


def test_a_new_workspace_has_a_sample_suite_that_can_run(ws):
    plan = ws.evals.plan("samples")
    assert len(plan.suite.cases) == 44
    assert all(case.model_written for case in plan.suite.cases)


def test_a_workspace_without_samples_has_no_suite(tmp_path):
    with Workspace(tmp_path / "bare", samples=False) as ws:
        assert ws.evals.scan() == ([], [])


def test_saving_an_unchanged_suite_changes_nothing(ws, file):
    ws.evals.save(ws.evals.get("shop"))
    assert file.read_text("utf-8") == SHOP


def test_comments_stay_with_their_cases(ws, file):
    suite = ws.evals.get("Shop")
    rain, thanks = suite.cases
    new = Case("Refunds?", calls=[ExpectedCall("Help search")], model_written=True)
    rain = replace(rain, question="Rain?", excludes=["sun"])
    suite = ws.evals.save(replace(suite, system="Be brief.", cases=[rain, thanks, new]))
    text = file.read_text("utf-8")
    assert '# The usual one.\n[[cases]]\nquestion = "Rain?"' in text
    assert "# or drizzle" in text
    assert ws.evals.get("Shop") == suite

    ws.evals.save(replace(suite, cases=[new, thanks]))
    text = file.read_text("utf-8")
    assert '# No call is needed.\n[[cases]]\nquestion = "Thanks' in text
    assert "The usual one" not in text


def test_a_save_notices_an_edit_made_elsewhere(ws, file):
    suite = ws.evals.get("Shop")
    file.write_text(SHOP + "# more\n", "utf-8")
    with pytest.raises(ConflictError):
        ws.evals.save(suite)


def test_a_pasted_secret_is_not_written(ws):
    ws.secrets.set("KEY", "s3cret-value-123")
    suite = ws.evals.save(Suite("New", [], cases=[Case("Is s3cret-value-123 valid?", calls=[])]))
    assert "s3cret" not in (ws.path / "evals" / f"{suite.id}.toml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("calls = []", "calls = [", 16, "TOML"),
        ("contains = ", "contain = ", 9, "Did you mean 'contains'"),
        ('["rain"]', '["rain", ""]', 9, "Empty text"),
        ('["rain"]', "[[]]", 9, "inner list"),
        ("calls = []", "", 12, "checks nothing"),
        ("calls = []", "judge = 3", 14, "must be text"),
        ("arguments = {", "args = {", 8, "Unknown key 'args'"),
        ('"titles only"', '"Current"', 17, "is taken"),
        ('"Help search"]', '"Help"]', 3, "No context is named 'Help'"),
        ('context = "City weather"', 'context = "Exchange rates"', 8, "not among"),
        ("{ city =", "{ town =", 8, "no variable 'town'"),
        (".process", ".proces", 18, "Did you mean 'process'"),
    ],
)
def test_a_broken_suite_names_its_line_and_hides_no_other(ws, file, old, new, line, words):
    file.write_text(SHOP.replace(old, new), "utf-8")
    with pytest.raises(DefinitionError, match=rf"shop\.toml: .*line {line}\b") as caught:
        ws.evals.plan("Shop")
    assert words in str(caught.value)
    assert ws.evals.plan("Samples").suite.name == "Samples"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(ws, file, encoding):
    clean = ws.evals.get("Shop")
    file.write_bytes(SHOP.replace("\n", "\r\n").encode(encoding))
    assert ws.evals.get(file).cases == clean.cases


def test_an_unknown_name_lists_the_suites(ws):
    with pytest.raises(NotFoundError, match="The suites are: Samples"):
        ws.evals.get("Shop")


TEXT = st.text(min_size=1).map(lambda text: f"a{text}z")
CALLS = st.builds(ExpectedCall, TEXT, st.dictionaries(TEXT, TEXT | st.integers(0, 9), max_size=2))
CASES = st.builds(
    Case,
    TEXT,
    calls=st.lists(CALLS, max_size=2),
    contains=st.lists(TEXT | st.lists(TEXT, min_size=1, max_size=2), max_size=2),
)


@given(st.lists(CASES, max_size=3), TEXT)
def test_any_suite_reads_back_as_it_was_written(cases, code):
    variant = Variant("titles only", code, {"Help search": {"process": code}, "B": {"notes": code}})
    suite = Suite("Shop", ["A"], cases=cases, variants=[variant])
    assert suite_text.loads(suite_text.dumps(suite)) == suite
    assert suite_text.loads(suite_text.dumps(suite, SHOP)) == suite
