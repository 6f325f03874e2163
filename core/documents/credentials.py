"""Hides the credentials in a configuration from those who may only read it, and from the audit log."""

import re
from collections.abc import Iterator, Set
from typing import Any

from core.documents.document import walk

HIDDEN = "********"
# The fields of a registry login and of each kind of storage, and whatever is named like a secret.
_SECRET_NAME = re.compile(
    r"passw(or)?d|passphrase|connection_?string|webhook_?url"
    r"|(secret|token|credentials?|[_-]keys?|[_-]pwd|(api|access|secret|private|license|account)key)\Z"
    r"|(\A|[_-])(secrets?|token|creds|pass|pw|pat|dsn|auth|authorization|cookie|jwt|sas)([_-]|\Z)|[_-]key[_-]",
    re.IGNORECASE,
)
# Whatever it is called: a login in an address, a signed address, a password among options, or a well-known token.
_SECRET_TEXT = re.compile(
    r"://[^/\s:@]*:[^/\s@]+@|https?://[^/\s:@]+@|hooks\.slack\.com/|(?i:[?&](sig|key)=|\bbearer \S)"
    r"|(?i:(signature|token|secret|passw(or)?d|pwd|(api|access|account)[_-]?key)[\"']?(=|:)\s?[^\s/])"
    r"|PRIVATE KEY-----|\b(hf_|gh[pousr]_|github_pat_|glpat-|xox[abp]-|sk-|nvapi-|AKIA|AIza|eyJ)[\w-]{16}"
)
_VARIABLE_LISTS = ("environment_variables", "env")
_NAME = re.compile(r"[\w.-]+")
_OPTION = re.compile(r"--[\w-]+")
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
        # On a command line, an option names the argument after it.
        options = (item if isinstance(item, str) and _OPTION.fullmatch(item) else "" for item in ["", *value])
        return [hide_credentials(item, known, option) for item, option in zip(value, options, strict=False)]
    if not isinstance(value, str) or not value or value in known:
        return value
    if _SECRET_NAME.search(name):
        return HIDDEN
    variable, _, content = value.partition("=")
    is_secret = _SECRET_TEXT.search(value)
    # Only a name may stay. Other text before "=", such as an address, can hold a secret too.
    if content and _NAME.fullmatch(variable) and (is_secret or _SECRET_NAME.search(variable)):
        return f"{variable}={HIDDEN}"
    return HIDDEN if is_secret or (content and _SECRET_NAME.search(variable)) else value


def hide_for_storing(value: Any) -> Any:
    """For a copy that is not encrypted. Any variable may hold a secret, so only their names stay."""
    return hide_credentials(_hide_variables(value))


def _hide_variables(value: Any, is_variable: bool = False) -> Any:
    if isinstance(value, list):
        return [_hide_variables(item, is_variable) for item in value]
    if isinstance(value, dict):
        if is_variable and value.get("value"):
            return value | {"value": HIDDEN}
        if is_variable and "name" in value:
            return value
        return {key: _hide_variables(item, is_variable or key in _VARIABLE_LISTS) for key, item in value.items()}
    if is_variable and isinstance(value, str) and value.partition("=")[2]:
        return f"{value.partition('=')[0]}={HIDDEN}"
    return value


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
