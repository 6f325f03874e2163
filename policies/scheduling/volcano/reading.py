"""Finds the scheduler configuration in what someone sent: bare, or inside a ConfigMap among other manifests."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from clusters.volcano.config_syntax import read_scalar
from core.documents.document import YamlDocument
from core.documents.findings import DocumentError, Location
from core.documents.reading import read_yaml

MAX_VALUES = 2_000
MAX_MANIFEST_VALUES = 40_000
STOCK_KEY = "volcano-scheduler.conf"
_NULLS = ("", "~", "null", "Null", "NULL")
_IS_BARE = re.compile(r"^(actions|tiers):", re.MULTILINE)
_LOOKS_LIKE_ONE = re.compile(r"""^[ {]*["']?(actions|tiers)["']? *:""", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    config: dict[str, Any]
    # In the text that was sent, even when the configuration is inside a manifest.
    line_of: Callable[[Location], int | None]


class _Unquoted(str):
    """Text without quotes. Volcano reads `010` as 8 in an argument, and as text in `metrics`."""


def read(text: str) -> Source:
    # The manifests around a configuration may be far larger than it.
    documents = [] if _IS_BARE.search(text) else _parse(text, lambda line: line, MAX_MANIFEST_VALUES)
    if not any(_is_manifest(document.value) for document in documents):
        return _source(text, lambda line: line)
    outer, at, inner = _choose(documents)

    def sent_line(line: int | None) -> int | None:
        return outer.blocks[at] + line - 1 if line and at in outer.blocks else outer.line(*at)

    return _source(inner, sent_line)


def _parse(text: str, sent_line: Callable[[int | None], int | None], max_values: int) -> list[YamlDocument]:
    text = _unindented(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    try:
        return read_yaml(text, lambda word: None if word in _NULLS else _Unquoted(word), max_values)
    except DocumentError as error:
        problem, line = error.problem, error.line
        if line and (end := re.search(r"^\.\.\. *$", text, re.MULTILINE)):
            end_line = text.count("\n", 0, end.start()) + 1
            if end_line <= line:
                problem, line = "“...” ends the YAML document, so Volcano would ignore the rest. Remove it.", end_line
        raise DocumentError(problem, sent_line(line)) from None


def _unindented(text: str) -> str:
    first, _, rest = text.partition("\n")
    # Copying out of a manifest often starts at the first word, and so leaves only that line's indent behind.
    if re.match(r"actions: +[\"'a-z]", first) and re.match(r"\s* tiers:", rest):
        return f"{first}\n{textwrap.dedent(rest)}"
    return textwrap.dedent(text)


def _is_manifest(value: Any) -> bool:
    if not isinstance(value, dict) or value.keys() & {"actions", "tiers"}:
        return False
    return bool(value.keys() & {"kind", "data", STOCK_KEY})


def _choose(documents: list[YamlDocument]) -> tuple[YamlDocument, Location, str]:
    found = [(document, at, text) for document in documents for at, text in _candidates(document.value, ())]
    found = [one for one in found if one[1][-1] == STOCK_KEY] or found
    if not found:
        raise DocumentError(f"No ConfigMap here holds a scheduler configuration, such as {STOCK_KEY} under data.")
    if len(found) > 1:
        document, at, _ = found[1]
        raise DocumentError("This is a second scheduler configuration. Send only one.", document.line(*at))
    return found[0]


def _candidates(value: Any, at: Location) -> Iterator[tuple[Location, str]]:
    if not isinstance(value, dict):
        return
    if isinstance(value.get("items"), list):
        for index, item in enumerate(value["items"]):
            yield from _candidates(item, (*at, "items", index))
    elif value.get("kind", "ConfigMap") == "ConfigMap":
        data, at = (value["data"], (*at, "data")) if isinstance(value.get("data"), dict) else (value, at)
        for key, text in data.items():
            if isinstance(text, str) and (key == STOCK_KEY or _LOOKS_LIKE_ONE.search(text)):
                yield (*at, key), text


def _source(text: str, sent_line: Callable[[int | None], int | None]) -> Source:
    documents = _parse(text, sent_line, MAX_VALUES)
    if not documents:
        raise DocumentError("The configuration is empty.", sent_line(None))
    if len(documents) > 1:
        problem = "A second YAML document starts here, and Volcano reads only the first. Join them or remove one."
        raise DocumentError(problem, sent_line(documents[1].line()))
    document = documents[0]
    if not isinstance(document.value, dict):
        raise DocumentError("Expected a mapping with the keys actions and tiers.", sent_line(document.line()))

    def resolve(value: Any, as_text: bool) -> Any:
        if isinstance(value, dict):
            return {key: resolve(item, as_text) for key, item in value.items()}
        if isinstance(value, list):
            return [resolve(item, as_text) for item in value]
        if isinstance(value, _Unquoted):
            return str(value) if as_text else read_scalar(value)
        return value

    config = {key: resolve(value, key.lower() == "metrics") for key, value in document.value.items()}
    return Source(config, lambda at: sent_line(document.line(*at)))
