"""Reduces a pasted kubeconfig to what is safe to use on the server. Errors name the key, never its value."""

import base64
import re
from collections.abc import Callable
from typing import Any

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from django.core.exceptions import ValidationError

from clusters.connections import validators
from clusters.kube.resources import Manifest
from core.documents.reading import DocumentError, load_json, load_yaml

_RUNS_A_PROGRAM = "would run a program on the portal's server. Use a service account's token instead."
_READS_A_FILE = "names a file on the portal's server. `kubectl config view --minify --flatten` puts its content inline."
REFUSED = {
    "exec": _RUNS_A_PROGRAM,
    "auth-provider": _RUNS_A_PROGRAM,
    "tokenFile": "names a file on the portal's server. Give the token itself, as `token`.",
    "certificate-authority": _READS_A_FILE,
    "client-certificate": _READS_A_FILE,
    "client-key": _READS_A_FILE,
}
# Dropping these would quietly give the portal other rights than kubectl has with the same file.
IMPERSONATION = ("as", "as-uid", "as-groups", "as-user-extra")


def clean_kubeconfig(text: str) -> Manifest:
    """The current context alone, with only the keys that are known to be harmless."""
    document = _parse(text)
    contexts, clusters, users = (_entries(document, kind) for kind in ("context", "cluster", "user"))
    if not contexts:
        raise ValidationError("contexts: there is none. Paste the whole kubeconfig.")
    current = document.get("current-context")
    if current in (None, "") and len(contexts) > 1:
        raise ValidationError("current-context: it is not set, and there are several contexts to choose from.")
    context_path, context = contexts[0][1:] if current in (None, "") else _named(contexts, current, "current-context")
    cluster_path, given = _named(clusters, context.get("cluster"), f"{context_path}.cluster")
    cluster = _clean_cluster(cluster_path, given)
    user = _clean_user(*_named(users, context["user"], f"{context_path}.user")) if context.get("user") else {}
    # kubectl keeps credentials back from such a server, but the library would send them.
    if user and validators.origin(cluster["server"])[0] != "https":
        raise ValidationError(f"{cluster_path}.server: credentials are sent only over https. Use that, or remove them.")
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "portal",
        "contexts": [{"name": "portal", "context": {"cluster": "portal", "user": "portal"}}],
        "clusters": [{"name": "portal", "cluster": cluster}],
        "users": [{"name": "portal", "user": user}],
    }


def _parse(text: str) -> Manifest:
    # Text copied from a chat or a wiki comes with a code fence and no-break spaces. Line numbers stay as they were.
    text = re.sub(r"(?m)^```[a-z]*(?=\r?$)", "", text.removeprefix("\ufeff")).replace("\xa0", " ")
    try:
        document = load_json(text) if re.match(r'\s*\{\s*"', text) else load_yaml(text)
    except DocumentError as error:
        raise ValidationError(str(error)) from None
    except UnicodeError:
        raise ValidationError("This is not valid Unicode text.") from None
    if not isinstance(document, dict):
        raise ValidationError("This is not a kubeconfig. Paste the file's content, not its path or its base64.")
    return document


def _entries(document: Manifest, kind: str) -> list[tuple[str, str, Manifest]]:
    """The name, path and content of each cluster, user or context."""
    listed = document.get(f"{kind}s") or []
    if not isinstance(listed, list):
        raise ValidationError(f"{kind}s: expected a list.")
    entries = []
    for index, entry in enumerate(listed):
        path = f"{kind}s[{index}].{kind}"
        if not isinstance(entry, dict) or not isinstance(content := entry.get(kind) or {}, dict):
            raise ValidationError(f"{path}: expected a mapping.")
        for key, reason in REFUSED.items():
            if content.get(key) not in (None, ""):
                raise ValidationError(f"{path}.{key}: this {reason}")
        entries.append((str(entry.get("name", "")), path, content))
    return entries


def _named(entries: list[tuple[str, str, Manifest]], name: Any, referrer: str) -> tuple[str, Manifest]:
    found = [(path, content) for own_name, path, content in entries if own_name == str(name)]
    if len(found) != 1:
        problem = "several entries have" if found else "no entry has"
        raise ValidationError(f"{referrer}: {problem} the name that it gives.")
    return found[0]


def _clean_cluster(path: str, given: Manifest) -> Manifest:
    rules = {
        "server": validators.clean_url,
        "proxy-url": validators.clean_url,
        "tls-server-name": _host_name,
        "certificate-authority-data": _certificates,
    }
    cluster = _keep(path, given, rules)
    if "server" not in cluster:
        raise ValidationError(f"{path}.server: it is missing.")
    insecure = given.get("insecure-skip-tls-verify")
    if insecure is not None and not isinstance(insecure, bool):
        raise ValidationError(f"{path}.insecure-skip-tls-verify: expected true or false, without quotes.")
    if insecure and "certificate-authority-data" in cluster:
        raise ValidationError(f"{path}.insecure-skip-tls-verify: remove it, or certificate-authority-data is ignored.")
    return {**cluster, "insecure-skip-tls-verify": True} if insecure else cluster


def _clean_user(path: str, given: Manifest) -> Manifest:
    for key in IMPERSONATION:
        if given.get(key):
            raise ValidationError(f"{path}.{key}: impersonation is not supported. Use that account's own credentials.")
    rules = {
        "token": validators.clean_token,
        "username": validators.clean_username,
        "password": validators.clean_login,
        "client-certificate-data": _certificates,
        "client-key-data": _key,
    }
    user = _keep(path, given, rules)
    for pair in (("client-certificate-data", "client-key-data"), ("username", "password")):
        if len(missing := [key for key in pair if key not in user]) == 1:
            raise ValidationError(f"{path}.{missing[0]}: it is missing. {' and '.join(pair)} go together.")
    if "token" in user and "username" in user:
        raise ValidationError(f"{path}.token: give either this or username and password.")
    if "client-key-data" in user:
        certificate = validators.read_certificates(_decode(user["client-certificate-data"]))[0]
        if certificate.public_key() != _read_key(user["client-key-data"]).public_key():
            raise ValidationError(f"{path}.client-key-data: this is not the key of client-certificate-data.")
    return user


def _keep(path: str, given: Manifest, rules: dict[str, Callable[..., str]]) -> Manifest:
    kept = {}
    for key, rule in rules.items():
        value = given.get(key)
        if value in (None, ""):
            continue
        if not isinstance(value, str):
            raise ValidationError(f"{path}.{key}: expected text. Put it in quotes.")
        if value in ("REDACTED", "DATA+OMITTED"):
            raise ValidationError(
                f"{path}.{key}: kubectl hid this value. Use `kubectl config view --minify --flatten`."
            )
        try:
            kept[key] = rule(value)
        except ValidationError as error:
            raise ValidationError(f"{path}.{key}: {error.messages[0]}") from None
    return kept


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.:-]{1,253}", text):
        raise ValidationError("This is not a host name.")
    return text


def _decode(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise ValidationError("This is not valid base64. Was it cut short?") from None


def _certificates(text: str) -> str:
    validators.read_certificates(_decode(text))
    return "".join(text.split())


def _key(text: str) -> str:
    _read_key(text)
    return "".join(text.split())


def _read_key(text: str) -> PrivateKeyTypes:
    try:
        # Only its public half is used here, and checking a large RSA key takes seconds.
        return load_pem_private_key(_decode(text), password=None, unsafe_skip_rsa_key_validation=True)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise ValidationError("This is not a whole PEM private key without a passphrase.") from None
