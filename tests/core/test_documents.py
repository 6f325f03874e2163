import codecs
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from core.documents.findings import DocumentError
from core.documents.reading import MAX_BYTES, MAX_DEPTH, decode_text, load_json, load_yaml, read_yaml
from core.documents.yaml_writer import as_yaml
from tests.support.fuzzing import fuzzing

both_formats = pytest.mark.parametrize("load", [load_json, load_yaml])


@both_formats
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_an_editor_saved_it(load, encoding, newline):
    saved = '{\n "name": "café"\n}\n'.replace("\n", newline).encode(encoding)
    assert load(decode_text(saved)) == {"name": "café"}


@both_formats
def test_pasted_text_may_start_with_a_byte_order_mark(load):
    assert load('\ufeff{"a": 1}') == {"a": 1}


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_another_encoding_is_refused_with_its_line(mark):
    with pytest.raises(DocumentError, match="Line 2: This is not UTF-8"):
        decode_text(mark + "a: 1\né: 2".encode("latin-1"))


@both_formats
def test_the_size_limit_counts_bytes(load):
    assert len(load('"' + "a" * (MAX_BYTES - 2) + '"')) == MAX_BYTES - 2
    with pytest.raises(DocumentError, match="1 MiB"):
        load('"' + "é" * (MAX_BYTES // 2) + '"')


@both_formats
def test_nesting_stops_at_the_limit(load):
    assert load("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    # Far past the limit, libyaml may be the first to refuse.
    for depth, problem in ((MAX_DEPTH + 1, "deeper than 32"), (100_000, "deeper than 32|nesting depth")):
        with pytest.raises(DocumentError, match=problem):
            load("[" * depth + "]" * depth)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"a": 1,\n"a": 2}', "Line 2: The key 'a' appears twice"),
        ('{"a": 1,\n"\\u0061": 2}', "Line 2: The key 'a' appears twice"),
        ('{"a": 1,\n\n}', "Line 3: .*trailing comma"),
        ('{"a": NaN}', "Line 1: .*malformed"),
        ('{"a": 1e999}', "out of range"),
        ('"\ud800"', "not UTF-8"),
        ("", "is empty"),
        ('{"a": ', "truncated"),
        ('{\n// Why\n"a": 1}', "Line 2: JSON has no comments"),
        ("```json\n{}\n```", "Line 1: .*code fence"),
    ],
)
def test_bad_json_is_explained(text, problem):
    with pytest.raises(DocumentError, match=problem):
        load_json(text)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a: 1\nb: 2\na: 3", "Line 3: The key 'a' appears twice"),
        ("<<: {a: 1}\n<<: {a: 2}", "Line 2: The key '<<' appears twice"),
        ("a:\n\tb: 1", "Line 2: .*has a tab"),
        ("a: 1\n---\nb: 2", "Line 3: A second YAML document"),
        ("a: !!python/name:print", "tags are not supported"),
        ("a: &a [*a]", "no anchor"),
        ("[a]: 1", "key must be plain text"),
        ("<<: 1", "Only mappings"),
        ("a:\n\xa0\xa0b: 1", "Line 2: .*non-breaking space"),
        ("a:\n- b:\xa01", "Line 2: .*non-breaking space"),
        ('// Why\n{\n"a": 1}', "Line 1: JSON has no comments"),
        ("a: \x00", "control character"),
    ],
)
def test_bad_yaml_is_explained(text, problem):
    with pytest.raises(DocumentError, match=problem):
        load_yaml(text)


@pytest.mark.parametrize(
    ("text", "value"),
    [("no", "no"), ("22:00", "22:00"), ("2026-01-02", "2026-01-02"), ("'1'", "1"), ("1.5", 1.5), ("True", True)],
)
def test_yaml_does_not_guess_at_words_times_or_dates(text, value):
    assert load_yaml(f"---\na: {text}\n---\n") == {"a": value}


def test_a_mappings_own_keys_win_over_merged_ones():
    assert load_yaml("base: &base {a: 1, b: 1}\nown: {b: 2, <<: *base}")["own"] == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("first", "levels", "problem"),
    [("x", 9, "100,000 values"), ("x" * 100_000, 2, "4 MiB"), ("{" + "k" * 1000 + ": 1}", 4, "4 MiB")],
    ids=["many values", "long text", "long keys"],
)
def test_aliases_cannot_multiply_a_document_without_bound(first, levels, problem):
    lines = [f"- &l{level + 1} [{', '.join([f'*l{level}'] * 10)}]" for level in range(levels)]
    with pytest.raises(DocumentError, match=problem):
        load_yaml("\n".join([f"- &l0 {first}", *lines]))


def test_aliases_cannot_nest_past_the_limit():
    with pytest.raises(DocumentError, match="deeper than 32"):
        load_yaml(f"- &deep {'[' * 20}{']' * 20}\n- {'[' * 20}*deep{']' * 20}")


@fuzzing()
@given(
    st.recursive(
        st.none() | st.booleans() | st.integers(-(10**15), 10**15) | st.text('ab"\\[]{}: \n', max_size=8),
        lambda inner: st.lists(inner) | st.dictionaries(st.text('ab"\\[{:', max_size=4), inner),
        max_leaves=12,
    )
)
def test_valid_json_is_read_back_by_both_readers(value):
    assert load_json(json.dumps(value)) == load_yaml(json.dumps(value)) == value


def test_each_value_knows_its_line_and_one_that_is_missing_gets_its_parents():
    first, second = read_yaml("a: &shared\n  b:\n  - 1\n  - c: 2\nd: *shared\n---\n\ntext: |\n  one\n")
    assert [first.line("a", "b"), first.line("a", "b", 1, "c"), first.line("a", "b", 0, "gone")] == [2, 4, 3]
    assert first.line("d", "b") == 5
    assert (second.line("text"), second.blocks) == (8, {("text",): 9})


def test_another_dialect_decides_what_unquoted_text_means():
    assert read_yaml("a: [no, 'no']", str.upper)[0].value == {"a": ["NO", "no"]}


def test_of_several_merged_mappings_the_first_wins():
    assert load_yaml("<<: [{a: 1}, {a: 2, b: 2}]") == {"a": 1, "b": 2}


LOOKALIKES = [
    "no",
    "y",
    "tRuE",
    "~",
    "1e3",
    "089",
    "0o7",
    "0x1d",
    "1_0",
    "22:00",
    "2026-01-01",
    "<<",
    "=",
    "...",
    "---",
]
TEXTS = st.sampled_from(LOOKALIKES) | st.text() | st.text("a .-:#'\"\n\t\x85\u202e", max_size=8)


@fuzzing()
@given(
    st.recursive(
        st.booleans() | st.integers(-(10**20), 10**20) | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
        lambda inner: st.lists(inner | st.none()) | st.dictionaries(TEXTS, inner),
        max_leaves=12,
    ),
    st.sampled_from([{}, {"inline_lists": True}, {"like_helm": True}]),
)
def test_written_yaml_reads_back_the_same_in_either_dialect_and_is_safe_to_print(value, style):
    text = as_yaml(value, **style)
    assert load_yaml(text) == yaml.safe_load(text) == value
    assert text.endswith("\n") and text.replace("\n", "").isprintable()


def test_each_style_of_writing():
    data = {"for": "2h", "actions": "a, b", "list": ["y", 1], "lines": "one\ntwo\n"}
    assert as_yaml(data) == 'for: 2h\nactions: a, b\nlist:\n  - "y"\n  - 1\nlines: |\n  one\n  two\n'
    assert '\nlist: ["y", 1]\n' in as_yaml(data, inline_lists=True)
    assert '\nactions: "a, b"\nlist:\n- "y"\n' in as_yaml(data, like_helm=True)


def test_the_yaml_reader_takes_the_escapes_that_json_writes_for_an_emoji():
    data = {"a": "\N{ROCKET}", "b": "\\ud83d\\ude80"}
    assert load_yaml(json.dumps(data)) == data
