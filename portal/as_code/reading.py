"""Splits files into documents, and says on which line of which file a problem is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from rest_framework import serializers

from core.documents.document import YamlDocument
from core.documents.findings import DocumentError, dotted
from core.documents.reading import MAX_BYTES, MAX_DOCUMENTS, read_yaml
from core.errors import Conflict

MAX_FILES = 1000
MAX_TOTAL_BYTES = 2 * MAX_BYTES
MAX_PROBLEMS = 50
# What `kubectl get` and the API server wrap several objects in.
LISTS = ("List", "QueueList", "GpuPolicyList")
REFUSALS = (ValidationError, serializers.ValidationError, Conflict)
_OWN_LINE = re.compile(r"Line (\d+): ")


@dataclass(frozen=True)
class Source:
    """One document, and where it was written."""

    file: str
    written: YamlDocument

    def say(self, message: str, path: str = "") -> str:
        """`path` is a field as a service names it, which is usually one of the spec's."""
        line = self._line_of(path)
        if inner := _OWN_LINE.match(message):
            # A service counts the lines of the text that it was given. Only in a `|` block are they the file's.
            block = self.written.blocks.get(("spec", path))
            line, message = block + int(inner[1]) - 1 if block else line, message[inner.end() :]
        lead = "" if message.startswith(path) else f"{path}: "
        return f"{self.file}, line {line}: {lead}{message}"

    @cached_property
    def _lines(self) -> dict[str, int]:
        return {dotted(at): line for at, line in self.written.lines.items()}

    def _line_of(self, path: str) -> int | None:
        while path:
            for parent in ("spec.", "metadata.", "metadata.annotations.gpuportal/", ""):
                if parent + path in self._lines:
                    return self._lines[parent + path]
            path = path[: max(path.rfind("."), path.rfind("["), 0)]
        return self.written.line()


@dataclass
class Problems:
    lines: list[str] = field(default_factory=list)

    @contextmanager
    def at(self, source: Source) -> Iterator[None]:
        try:
            yield
        except REFUSALS as error:
            self.lines += [source.say(message, path) for path, message in messages_of(error)]

    def raise_any(self) -> None:
        if lines := list(dict.fromkeys(self.lines)):
            rest = len(lines) - MAX_PROBLEMS
            raise ValidationError(lines[:MAX_PROBLEMS] + ([f"There are {rest:,} more."] if rest > 0 else []))


def messages_of(error: Exception) -> Iterator[tuple[str, str]]:
    """Return each message with its field, which is "" for the object as a whole."""
    if isinstance(error, serializers.ValidationError):
        return _flattened(error.detail)
    if isinstance(error, ValidationError):
        return _flattened(error.message_dict if hasattr(error, "error_dict") else error.messages)
    return _flattened(str(error))


def read_files(files: Sequence[Mapping[str, str]], problems: Problems, *, prune: bool) -> list[Source]:
    if len(files) > MAX_FILES:
        raise ValidationError(f"Give at most {MAX_FILES:,} files.")
    if sum(len(file["text"].encode(errors="replace")) for file in files) > MAX_TOTAL_BYTES:
        raise ValidationError("Together, the files are over the limit of 2 MiB.")
    sources: list[Source] = []
    for file in files:
        name = file["name"]
        try:
            found = [Source(name, one) for document in read_yaml(file["text"]) for one in _objects_in(document)]
        except DocumentError as error:
            problems.lines.append(f"{name}{f', line {error.line}' if error.line else ''}: {error.problem}")
            continue
        if prune and not found:
            # Usually the command that should have written it has failed.
            problems.lines.append(f"{name} holds no document. To prune what it held, remove the file.")
        sources += found
        if len(sources) > MAX_DOCUMENTS:
            raise ValidationError(f"Give at most {MAX_DOCUMENTS:,} documents.")
    if not sources and not problems.lines:
        raise ValidationError("The input holds no document.")
    return sources


def _objects_in(document: YamlDocument) -> list[YamlDocument]:
    if len(objects := document.list_items(*LISTS)) > MAX_DOCUMENTS:
        raise DocumentError(f"Give at most {MAX_DOCUMENTS:,} documents.", document.line("items"))
    return objects


def _flattened(messages: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(messages, dict):
        for name, inner in messages.items():
            is_whole = name in (NON_FIELD_ERRORS, "non_field_errors")
            yield from _flattened(inner, path if is_whole else f"{path}.{name}".removeprefix("."))
    elif isinstance(messages, list):
        for inner in messages:
            yield from _flattened(inner, path)
    else:
        yield path, str(messages)
