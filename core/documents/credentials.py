"""Hides the credentials in a configuration from those who may only read it, and from the audit log."""

import re
from collections.abc import Iterator, Set
from typing import Any

from core.documents.document import walk

HIDDEN = "********"
# The fields of a registry login and of each kind of storage, and whatever is named like a secret.
_SECRET_NAME = re.compile(
    r"\Aauth\Z|passw(or)?d|connection_?string|(secret|token|credentials?|[_-]key|apikey)\Z",
    re.IGNORECASE,
)
# A password in an address, or the signature of a shared one.
_SECRET_IN_URL = re.compile(r"://[^/\s:@]*:[^/\s@:]+@|[?&]sig=")
# A password in YAML text, with the lines that its value goes on over.
PASSWORD = re.compile(
    r'^(?P<key>(?P<indent> *)"?[\w.]*password"?):.*(?:\n(?P=indent) .*)*', re.MULTILINE | re.IGNORECASE
)


def hide_passwords(value: Any) -> Any:
    """Hide the passwords in YAML text, such as a scheduler's elasticsearch.password, or in a mapping of texts."""
    if isinstance(value, dict):
        return {key: hide_passwords(item) for key, item in value.items()}
    return PASSWORD.sub(rf'\g<key>: "{HIDDEN}"', value) if isinstance(value, str) else value


def hide_credentials(value: Any, known: Set[str] = frozenset(), name: str = "") -> Any:
    """Return a copy with its credentials hidden. Texts in `known` stay, since the reader wrote them."""
    if isinstance(value, dict):
        # Kubernetes writes a variable as {name, value}.
        names = {"value": str(value.get("name", ""))}
        return {key: hide_credentials(item, known, names.get(key, str(key))) for key, item in value.items()}
    if isinstance(value, list):
        return [hide_credentials(item, known) for item in value]
    if not isinstance(value, str) or not value or value in known:
        return value
    if _SECRET_NAME.search(name):
        return HIDDEN
    variable, _, content = value.partition("=")
    is_in_url = _SECRET_IN_URL.search(value)
    if content and (_SECRET_NAME.search(variable) or (is_in_url and variable.isidentifier())):
        return f"{variable}={HIDDEN}"
    return HIDDEN if is_in_url else value


def without_hidden(value: Any) -> Any:
    """Return a copy that leaves out each key and variable whose value was hidden."""
    if isinstance(value, dict):
        return {key: without_hidden(item) for key, item in value.items() if not _is_hidden(item)}
    if isinstance(value, list):
        return [without_hidden(item) for item in value if not _is_hidden(item)]
    return value


def _is_hidden(item: Any) -> bool:
    text = item.get("value") if isinstance(item, dict) else item
    return isinstance(text, str) and has_hidden(text)


def has_hidden(value: Any) -> bool:
    return any(text == HIDDEN or text.endswith(f"={HIDDEN}") for text in texts_in(value))


def texts_in(value: Any) -> Iterator[str]:
    """Yield every text in the value, including the keys of mappings."""
    for at, one in walk(value):
        yield from (text for text in (*at[-1:], one) if isinstance(text, str))
