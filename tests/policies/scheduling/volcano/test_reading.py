import json
import textwrap

import pytest
import yaml

from clusters.volcano.config_syntax import emit, read_scalar
from policies.scheduling.volcano import check
from policies.scheduling.volcano.reading import read
from tests.policies.scheduling.volcano.configs import adding, config, in_config_map, refusal

SECRET = "apiVersion: v1\nkind: Secret\n---\n"
# Each way of sending a configuration, and how far down it moves the lines.
FORMS = {
    "with CRLF and a byte order mark": (lambda text: "\ufeff" + text.replace("\n", "\r\n"), 0),
    "indented": (lambda text: "\n" + textwrap.indent(text, "    "), 1),
    "indented but for where the selection began": (lambda text: textwrap.indent(text, "    ").lstrip(), 0),
    "between document marks": (lambda text: f"---\n{text}---\n", 1),
    "in a ConfigMap": (in_config_map, 6),
    "under another key": (lambda text: in_config_map(text, "ours.conf"), 6),
    "as only the key": (lambda text: in_config_map(text).partition("\ndata:\n")[2], 1),
    "among manifests": (
        lambda text: SECRET + in_config_map("a: b", "admission.conf") + "---\n" + in_config_map(text),
        17,
    ),
    "among indented manifests": (lambda text: textwrap.indent(SECRET + in_config_map(text), "  "), 9),
    "among large manifests": (lambda text: f"kind: Secret\nmany: {[0] * 2000}\n---\n{in_config_map(text)}", 9),
    "in a list": (lambda text: "kind: List\nitems:\n-\n" + textwrap.indent(in_config_map(text), "  "), 9),
}


@pytest.mark.parametrize(("send", "shift"), FORMS.values(), ids=FORMS)
def test_however_it_is_sent_the_result_is_the_same_and_lines_are_the_senders(send, shift):
    assert check(send(config()), "1.15") == check(config(), "1.15")
    assert refusal(send(adding("binpak"))).startswith(f"Line {13 + shift}: ")
    assert refusal(send(adding("a, name: b"))) == f"Line {13 + shift}: The key 'name' appears twice."


def test_a_configuration_in_one_quoted_string_is_blamed_on_that_line():
    manifest = {"kind": "ConfigMap", "data": {"volcano-scheduler.conf": adding("binpak")}}
    assert refusal(json.dumps(manifest, indent=2)).startswith("Line 4: Volcano has no plugin binpak")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# nothing\n", "The configuration is empty."),
        ("- allocate", "Line 1: Expected a mapping"),
        (config() + "---\n" + config(), "Line 14: A second YAML document"),
        (in_config_map(config()) + "---\n" + in_config_map(config()), "Line 25: This is a second scheduler config"),
        (SECRET, "No ConfigMap here holds a scheduler configuration"),
        (in_config_map("actions: allocate\n...\n- a"), "Line 8: “...” ends the YAML document"),
        ("actions: allocate\ntiers:\n\t- plugins:", "Line 3: YAML is indented with spaces"),
        (f"```yaml\n{config()}```", "Line 1: This is a Markdown code fence"),
        ("actions:\xa0allocate\ntiers: []", "Line 1: This line has a non-breaking space"),
        (config(more=f"many: {[0] * 2000}"), "holds over 2,000 values"),
        (in_config_map(config(more=f"many: {[0] * 2000}")), "holds over 2,000 values"),
        (json.dumps({"actions": "allocate", "many": [0] * 2000}), "holds over 2,000 values"),
        (config(more=f"a: &a {'x' * 600_000}\nb: *a"), "over a ConfigMap's limit of 1 MiB"),
        ("#" * 2**21, "over the limit of 1 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_text_that_is_not_one_configuration_is_refused_with_the_cause(text, reason):
    assert reason in refusal(text)


SCALARS = {"y": True, "N": False, "Yes": True, "off": False, "yEs": "yEs", "~": None, "010": 8, "08": 8.0, "0x1F": 31}
SCALARS |= {"0o17": 15, "0b11": 3, "1_000": 1000, "-5": -5, "1e3": 1000.0, ".5": 0.5, "1e999": "1e999", "_1": "_1"}
SCALARS |= {"22:00": "22:00", "2026-01-01": "2026-01-01", "-.inf": float("-inf"), "1e30": 1e30}


@pytest.mark.parametrize(("written", "meaning"), SCALARS.items())
def test_scalars_are_read_as_volcano_reads_them_and_written_so_that_any_reader_agrees(written, meaning):
    assert repr(read_scalar(written)) == repr(meaning)
    values = {"bare": meaning, "quoted": written}
    assert repr(read(emit(values)).config) == repr(yaml.safe_load(emit(values))) == repr(values)


def test_metrics_are_text_so_a_password_of_digits_is_not_read_as_a_number():
    saved = check(config(more="metrics: {elasticsearch.password: 0123, insecure: no}"), "1.15").config
    assert saved.endswith('metrics:\n  elasticsearch.password: "0123"\n  insecure: "no"\n')


def test_aliases_are_written_out():
    text = config(more="a: &shared {x: 1}\nb: {<<: *shared, z: 2}\nc: *shared")
    assert check(text, "1.15").config.endswith("a:\n  x: 1\nb:\n  x: 1\n  z: 2\nc:\n  x: 1\n")
