"""Reads the JSON and YAML that people send, within fixed limits and with errors that name the line."""

import codecs
import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec
import yaml

from core.documents.document import YamlDocument
from core.documents.findings import DocumentError, Location

MAX_BYTES = 1024 * 1024
MAX_DEPTH = 32
# Counted with aliases expanded. Reading this many takes under half a second.
MAX_VALUES = 100_000
MAX_CHARACTERS = 4 * MAX_BYTES
MAX_DIRECTIVES = 1000
MAX_DOCUMENTS = 2000

_BYTE_ORDER_MARKS = ((codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
# The closing quote is optional so that an unclosed string is scanned once, not once for each quote inside it.
_JSON_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+"?)(\s*:)?|[\[\]{}]', re.DOTALL)
_ESCAPED_SURROGATES = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_NO_BREAK_SPACE = "This line has a non-breaking space where YAML needs a plain one."
_LOOKS_LIKE_JSON = re.compile(r'\ufeff?\s*\{\s*"')
_YAML_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_FLOAT = re.compile(r"[-+]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")


def decode_text(data: bytes, max_bytes: int = MAX_BYTES) -> str:
    """Accept what editors and PowerShell save: UTF-8 with or without a mark, and UTF-16 with one."""
    _check_size(len(data), max_bytes)
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise DocumentError("This is not UTF-8 text.", error.object.count(b"\n", 0, error.start) + 1) from None


def load_json(text: str, max_bytes: int = MAX_BYTES) -> Any:
    text = _checked_text(text, max_bytes)
    _check_json_keys_and_size(text)
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        position = re.search(r"\(byte (\d+)\)", str(error))
        line = text.encode().count(b"\n", 0, int(position[1])) + 1 if position else None
        raise DocumentError(_json_cause(text, int(position[1]) if position else 0) or f"{error}.", line) from None


def load_yaml(text: str) -> Any:
    """Read one document as YAML 1.2 does: `no` and `22:00` are text. Errors never quote a value."""
    return read_one_yaml(text).value


def read_json_or_yaml(text: str) -> YamlDocument:
    return read_json(text) if _LOOKS_LIKE_JSON.match(text) else read_one_yaml(text)


def read_json(text: str) -> YamlDocument:
    document = YamlDocument(load_json(text))
    # Nearly all JSON is YAML too, and the YAML reader knows the lines.
    with suppress(DocumentError):
        document.lines = read_one_yaml(text.replace("\t", " ")).lines
    return document


def read_one_yaml(text: str) -> YamlDocument:
    documents = read_yaml(text)
    if len(documents) > 1:
        raise DocumentError("A second YAML document starts here. Give one at a time.", documents[1].line())
    return documents[0] if documents else YamlDocument()


def read_yaml(
    text: str, scalar: Callable[[str], Any] | None = None, max_values: int = MAX_VALUES, *, like_go: bool = False
) -> list[YamlDocument]:
    """Read every document that is not empty, with its lines. `scalar` replaces YAML 1.2's rules for unquoted text.

    `like_go` is for a file that a Go program already uses. As there, only the first document counts, the last of two
    equal keys wins, and tags and non-breaking spaces are allowed.
    """
    text = _join_surrogate_pairs(_checked_text(text))
    # The parser compares each with all before it.
    if text.count("%TAG") > MAX_DIRECTIVES:
        raise DocumentError(f"The document has over {MAX_DIRECTIVES:,} %TAG directives.")
    try:
        documents = _YamlReader(text, scalar or _plain_scalar, max_values, like_go).documents()
        return list(islice(documents, 1 if like_go else None))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise _yaml_cause(text, line) or DocumentError(f"This is not valid YAML: {error.problem}.", line) from None
    except yaml.YAMLError:
        raise DocumentError("This is not valid YAML: it holds a control character.") from None


def _json_cause(text: str, position: int) -> str:
    rest = text.encode()[position:].lstrip()
    if not text.strip():
        return "The document is empty."
    if rest.startswith((b"//", b"/*", b"#")):
        return "JSON has no comments. Remove this one."
    return "This is a Markdown code fence, not JSON. Remove the lines with ```." if rest.startswith(b"```") else ""


def _join_surrogate_pairs(text: str) -> str:
    """JSON escapes an emoji as two halves, which the YAML parser refuses."""
    if not re.match(r'[\s\[]*\{\s*"', text):
        return text
    return _ESCAPED_SURROGATES.sub(lambda found: json.loads(f'"{found[0]}"') if found[1] else found[0], text)


def _yaml_cause(text: str, line: int | None) -> DocumentError | None:
    """Name the errors that come from copying out of a web page or a chat. The parser's message would not."""
    lines = text.split("\n")[: line or 0]
    if lines and re.match(r" *\t", lines[-1]):
        return DocumentError("YAML is indented with spaces, and this line has a tab.", line)
    if lines and lines[-1].lstrip().startswith("```"):
        return DocumentError("This is a Markdown code fence, not YAML. Remove the lines with ```.", line)
    for number, written in enumerate(lines, 1):
        if re.search(r"(^ *-?|:)\xa0", written):
            return DocumentError(_NO_BREAK_SPACE, number)
        if re.match(r"\s*/[/*]", written):
            return DocumentError("JSON has no comments, and YAML's start with #.", number)
    return None


def _checked_text(text: str, max_bytes: int = MAX_BYTES) -> str:
    try:
        _check_size(len(text.encode()), max_bytes)
    except UnicodeEncodeError as error:
        raise DocumentError("This is not UTF-8 text.", text.count("\n", 0, error.start) + 1) from None
    return text.removeprefix("\ufeff")


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise DocumentError(f"The document is over the limit of {max_bytes // 2**20} MiB.")


def _check_json_keys_and_size(text: str) -> None:
    open_keys: list[set[str]] = []
    for count, token in enumerate(_JSON_TOKEN.finditer(text)):
        problem = ""
        # A value takes at most three: its key and two brackets.
        if count > 3 * MAX_VALUES:
            problem = f"The document holds over {MAX_VALUES:,} values."
        elif token[0] in "[{":
            open_keys.append(set())
            if len(open_keys) > MAX_DEPTH:
                problem = f"The document is nested deeper than {MAX_DEPTH} levels."
        elif token[0] in "]}":
            del open_keys[-1:]
        elif token[2] and open_keys:
            try:
                key = json.loads(token[1]) if "\\" in token[1] else token[1][1:-1]
            except ValueError:
                return  # The decoder will say what is wrong.
            if key in open_keys[-1]:
                problem = f"The key {key[:80]!r} appears twice."
            open_keys[-1].add(key)
        if problem:
            raise DocumentError(problem, text.count("\n", 0, token.start()) + 1)


class _YamlReader:
    """Builds values from the parser's events, which lets it stop at a limit before the work is done."""

    def __init__(self, text: str, scalar: Callable[[str], Any], max_values: int, like_go: bool) -> None:
        self.events = yaml.parse(text, yaml.CSafeLoader)
        self.scalar = scalar
        self.max_values = max_values
        self.strict = not like_go
        self.document = YamlDocument()
        self.anchors: dict[str, tuple[Any, int, int, int]] = {}
        self.values = 0
        self.characters = 0
        self.deepest = 0

    def documents(self) -> Iterator[YamlDocument]:
        found = 0
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                self.document = YamlDocument()
                self.document.value = self.value(next(self.events), ())
                if self.document.value is None:
                    continue
                if (found := found + 1) > MAX_DOCUMENTS:
                    raise DocumentError(f"Give at most {MAX_DOCUMENTS:,} documents.", self.document.line())
                yield self.document

    def value(self, event: Any, location: Location) -> Any:
        line, depth = event.start_mark.line + 1, len(location)
        self.document.lines.setdefault(location, line)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise DocumentError("This alias has no anchor before it.", line)
            value, size, characters, height = self.anchors[event.anchor]
            self.characters += characters
            self.count(size, depth + height, line)
            return value
        if self.strict and event.tag not in (None, *_TEXT_TAGS):
            raise DocumentError("YAML tags are not supported.", line)
        values_before, deepest_before, self.deepest = self.values, self.deepest, 0
        characters_before = self.characters
        self.count(1, depth if isinstance(event, yaml.ScalarEvent) else depth + 1, line)
        if isinstance(event, yaml.ScalarEvent):
            self.count_text(event, line)
            value = event.value if event.style or event.tag in _TEXT_TAGS else self.scalar(event.value)
            if event.style == "|":
                self.document.blocks[location] = line + 1
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, (*location, index)) for index, item in enumerate(self.children())]
        else:
            value = self.mapping(location)
        if event.anchor:
            size, characters = self.values - values_before, self.characters - characters_before
            self.anchors[event.anchor] = (value, size, characters, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def mapping(self, location: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        seen: set[str] = set()
        for key in self.children():
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise DocumentError("A key must be plain text.", line)
            if self.strict and key.value in seen:
                raise DocumentError(f"The key {key.value[:80]!r} appears twice.", line)
            seen.add(key.value)
            self.count_text(key, line)
            self.document.lines[*location, key.value] = line
            value = self.value(next(self.events), (*location, key.value))
            if key.value != "<<" or key.style:
                own[key.value] = value
                continue
            for parent in value if isinstance(value, list) else [value]:
                if not isinstance(parent, dict):
                    raise DocumentError("Only mappings can be merged with <<.", line)
                inherited |= {name: one for name, one in parent.items() if name not in inherited}
        return inherited | own

    def children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def count_text(self, event: Any, line: int) -> None:
        self.characters += len(event.value)
        # This is valid YAML, but it does not mean what its writer sees.
        if self.strict and "\xa0" in event.value and not event.style and re.search(r"(^-?|:)\xa0", event.value):
            raise DocumentError(_NO_BREAK_SPACE, line)

    def count(self, values: int, depth: int, line: int) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise DocumentError(f"The document is nested deeper than {MAX_DEPTH} levels.", line)
        if self.values > self.max_values:
            raise DocumentError(f"The document holds over {self.max_values:,} values once aliases are expanded.", line)
        if self.characters > MAX_CHARACTERS:
            raise DocumentError("The document is over 4 MiB once aliases are expanded.", line)


def _plain_scalar(text: str) -> Any:
    if text.lower() in _YAML_WORDS:
        return _YAML_WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return number if math.isfinite(number := float(text)) else text
    return text
