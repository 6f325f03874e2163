import base64
import json
import re
import textwrap

import pytest
from django.core.exceptions import ValidationError

from clusters.connections.kubeconfig import clean_kubeconfig
from portal.certificates import write_certificate

YAML = """\
apiVersion: v1
current-context: main
contexts:
- name: main
  context: {cluster: east, user: portal}
clusters:
- name: east
  cluster:
    server: https://east.invalid:6443
users:
- name: portal
  user:
    token: hush-kube
"""


def refusal(text):
    with pytest.raises(ValidationError) as raised:
        clean_kubeconfig(text)
    assert "hush" not in str(raised.value)
    assert len(raised.value.messages) == 1
    return raised.value.messages[0]


def refused_key(text):
    return re.fullmatch(r"Line \d+: (\S+): .*", refusal(text))[1]


def new_pair(folder):
    paths = folder / "crt", folder / "key"
    write_certificate(*paths)
    return [base64.b64encode(path.read_bytes()).decode() for path in paths]


@pytest.mark.parametrize(
    "text",
    [
        YAML,
        "\ufeff" + YAML,
        YAML.replace("\n", "\r\n"),
        YAML.replace("\n", "  \n"),
        f"# east\n---\n{YAML}---\n",
        f"```yaml\n{YAML}```",
        YAML.replace(" ", "\xa0"),
        textwrap.indent(YAML, "    "),
        YAML.replace("current-context: main\n", ""),
    ],
)
def test_yaml_as_people_save_it_reads_like_json(kubeconfig, text):
    assert clean_kubeconfig(text) == clean_kubeconfig("\ufeff" + kubeconfig().replace("  ", "\t"))


def test_only_known_keys_of_the_current_context_are_kept(kubeconfig):
    users = [{"name": "other", "user": {"token": "not-mine"}}, {"name": "portal", "user": {"token": "mine", "new": 1}}]
    kept = clean_kubeconfig(kubeconfig(users=users, cluster={"extensions": [{"name": "x"}]}))
    assert kept["users"] == [{"name": "portal", "user": {"token": "mine"}}]
    assert kept["clusters"][0]["cluster"] == {"server": "https://east.invalid:6443"}


@pytest.mark.parametrize(
    ("part", "key", "value"),
    [
        ("user", "exec", {"command": "hush"}),
        ("user", "exec", {}),
        ("user", "auth-provider", {"name": "oidc"}),
        ("user", "tokenFile", "hush.txt"),
        ("user", "client-certificate", "hush.crt"),
        ("user", "client-key", "hush.key"),
        ("user", "as", "hush"),
        ("user", "token", "hush\nhush"),
        ("user", "token", "REDACTED"),
        ("user", "token", ["hush"]),
        ("user", "client-key-data", "hush"),
        ("cluster", "certificate-authority", "hush.crt"),
        ("cluster", "certificate-authority-data", "hush!"),
        ("cluster", "certificate-authority-data", "hush"),
        ("cluster", "server", ""),
        ("cluster", "server", "east.invalid:6443"),
        ("cluster", "server", "https://east.invalid:hush"),
        ("cluster", "server", "https://[hush"),
        ("cluster", "server", "https://me:hush@east.invalid"),
        ("cluster", "proxy-url", "http://me:hush@proxy.invalid"),
        ("cluster", "insecure-skip-tls-verify", "false"),
    ],
)
def test_a_refusal_names_the_key_and_never_its_value(kubeconfig, part, key, value):
    assert refused_key(kubeconfig(**{part: {key: value}})) == f"{part}s[0].{part}.{key}"


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("~/.kube/config", "This is not a kubeconfig"),
        ("kind: Config", "Line 1: contexts:"),
        ("contexts: hush", "Line 1: contexts:"),
        ("contexts: [hush]", "Line 1: contexts[0].context:"),
        (YAML.replace("current-context: main", "current-context: hush"), "Line 2: current-context:"),
        (YAML.replace("user: portal}", "user: hush}"), "Line 5: contexts[0].context.user:"),
        (YAML + "- name: portal\n", "Line 5: contexts[0].context.user: Several"),
        (YAML + "- name: unused\n  user: {exec: {command: hush}}\n", "Line 15: users[1].user.exec:"),
        (YAML + "    token: hush-again\n", "Line 14:"),
        (YAML.replace("    token", "\ttoken"), "Line 13:"),
        (YAML.replace("hush-kube", "hush: kube"), "Line 13:"),
        ('{"users": "hush",\n}', "Line 2:"),
        pytest.param("#" * 2**20 + YAML, "The document is over the limit", id="too large"),
    ],
)
def test_a_broken_document_is_explained(text, start):
    assert refusal(text).startswith(start)


def test_what_kubectl_would_refuse_or_keep_back_is_refused(kubeconfig, tmp_path):
    unverified = {"certificate-authority-data": new_pair(tmp_path)[0], "insecure-skip-tls-verify": True}
    assert refused_key(kubeconfig(cluster=unverified)) == "clusters[0].cluster.insecure-skip-tls-verify"
    assert refused_key(kubeconfig(user={"username": "me", "password": "hush"})) == "users[0].user.token"
    plain = {"server": "HTTP://east.invalid:8001"}
    assert refused_key(kubeconfig(cluster=plain)) == "clusters[0].cluster.server"
    assert clean_kubeconfig(kubeconfig(cluster=plain, user={"token": ""}))["users"][0]["user"] == {}


def test_a_client_certificate_needs_its_own_key(kubeconfig, tmp_path):
    (certificate, key), (_, other_key) = new_pair(tmp_path), new_pair(tmp_path)
    user = {"client-certificate-data": textwrap.fill(certificate, 64)}
    assert certificate in json.dumps(clean_kubeconfig(kubeconfig(user={**user, "client-key-data": key})))
    assert "not the key of" in refusal(kubeconfig(user={**user, "client-key-data": other_key}))
    assert "client-key-data: It is missing" in refusal(kubeconfig(user=user))
