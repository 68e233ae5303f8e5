"""YAML as people type and save it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casework.core.model import limits
from casework.kinds.workflows.differences import differences
from casework.kinds.workflows.files import read_workflow
from casework.kinds.workflows.language.yaml_text import Document, written

TEXTS = [
    "no",
    "on",
    "Yes",
    "off",
    "007",
    "0x1F",
    "0o7",
    "1_000",
    "+33123",
    "12:30",
    "2031-01-05",
    ".inf",
    "1e999",
]
VALUES = {
    "true": True,
    "False": False,
    "null": None,
    "~": None,
    "-7": -7,
    "1.5": 1.5,
    "1e3": 1000.0,
    "'7'": "7",
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.text()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from([*TEXTS, *VALUES, "<<", "a #b ${{", " a\n\n b \n"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.sampled_from(["<<", "on", "7"]), inner),
    max_leaves=8,
)  # fmt: skip


@pytest.mark.parametrize(("word", "value"), ({text: text for text in [*TEXTS, "9" * 30]} | VALUES).items())
def test_a_plain_word_means_what_it_says(word, value):
    document = Document(f"on: {word}", "")

    assert (document.value, type(document.value["on"]), document.faults) == ({"on": value}, type(value), [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    text = "---\nname: menu\ndescription: |\n  Café\n  crème\nsteps:\n  - {id: é, uses: data.set}\n"
    (tmp_path / "w.yaml").write_bytes(text.replace("\n", line_end).encode(encoding))

    workflow = read_workflow(tmp_path / "w.yaml", "w.yaml")

    assert (workflow.name, workflow.description) == ("menu", "Café\ncrème")
    assert [(it.line, it.column) for it in workflow.faults] == [(7, 10)]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("a: 1\nb: 2\na: 3", 3, "already in line 1"),
        ("a:\n\tb: 1", 2, "spaces, not tabs"),
        ("a: ${{ x ? 1 : 2 }}", 1, "the colon in the expression"),
        ("a: {b: ${{ x }} }", 1, "an expression needs quotes"),
        ("a: Order #${{ item }}", 1, "start of a comment"),
        ("a: {{ x }}", 1, "begins with a dollar sign"),
        ("a: 'open\nb: 2", 1, "not valid YAML"),
        ("a: !!python/object:os.system x", 1, "a tag"),
        ("a: 1\n---\nb: 2", 3, "second document"),
        ("a:\xa0b\nc: 1", 1, "no-break space"),
        ("```yaml\na: 1\n```", 1, "backticks"),
        ("a: *b", 1, "no anchor"),
        ("a: &a [*a]", 1, "no anchor"),
        ("a: 1\nb: \x07", 2, "control character"),
        ("a: " + "[" * 100_000, 1, f"more than {limits.NESTING} levels"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60)),
            17,
            "aliases written out",
        ),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200)),
            100,
            f"more than {limits.NESTING} levels",
        ),
    ],
    ids=lambda it: str(it)[:20],
)
@pytest.mark.limit("NESTING", "WORKFLOW_VALUES")
def test_what_is_no_sound_yaml_is_refused_with_its_line(text, line, words):
    [fault] = Document(text, "").faults

    assert (fault.line, words in fault.message) == (line, True), fault


@pytest.mark.parametrize("words", ["2 MiB", "UTF-8"])
@pytest.mark.limit("WORKFLOW_BYTES")
def test_a_file_that_is_too_large_or_no_unicode_is_refused(tmp_path, words):
    (tmp_path / "w.yaml").write_bytes(b"#" * (limits.WORKFLOW_BYTES + 1) if "MiB" in words else b"# caf\xe9")

    assert words in read_workflow(tmp_path / "w.yaml", "w.yaml").faults[0].message


def test_merged_keys_give_way_to_own_and_earlier_ones():
    document = Document("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}", "")

    assert document.value["c"] == {"x": 3, "y": 1, "z": 2}


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(JSON)
@pytest.mark.slow
def test_what_is_written_reads_back_the_same(value):
    document = Document(written({"value": value}), "")

    assert (repr(document.value), document.faults) == (repr({"value": value}), [])


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(*[st.lists(st.sampled_from("aaaabc"), max_size=30)] * 2)
def test_the_differences_turn_one_text_into_the_other(old, new):
    lines = [line for stretch in differences("\n".join(old), "\n".join(new)) for line in stretch]

    removed = {line.old for line in lines if line.sign == "-"}
    patched = [text for number, text in enumerate(old, 1) if number not in removed]
    for line in (line for line in lines if line.sign == "+"):
        patched.insert(line.new - 1, line.text)
    assert (patched, bool(lines), len(set(lines))) == (new, old != new, len(lines))
