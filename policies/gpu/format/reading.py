"""Reads a manifest from YAML or from plain data, and writes one as YAML."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from core.documents import yaml_writer
from core.documents.findings import Finding, Problem, Refused, dotted
from core.documents.reading import DocumentError, Location, YamlDocument, read_yaml
from policies.gpu.format.definition import FIELDS, KINDS, OWNERS, Document, Spec
from policies.gpu.format.wording import sentence

MAX_FINDINGS = 50
# Far more than any policy has. Explaining each of an endless number of unknown fields would be slow.
_MAX_FIELDS = 200
_ADDED_BY_SERVERS = {"status", "uuid", "version"}
_SERVER_METADATA = {
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "managedFields",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
}
# kubectl's own copy of the manifest, which would be stale after the first edit.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_ORDER = {path: position for position, path in enumerate(FIELDS)}


@dataclass(frozen=True)
class Manifest:
    # Plain JSON, with every value as it was written.
    data: dict[str, Any]
    spec: Spec
    source: YamlDocument = field(compare=False, repr=False)

    @property
    def name(self) -> str:
        return str(self.data["metadata"]["name"])

    @property
    def kind(self) -> str:
        return self.spec.kind

    def line(self, *path: str | int) -> int | None:
        return self.source.line(*path)

    def finding(self, message: str, *path: str | int) -> Finding:
        """For checks that need more than the manifest."""
        return _finding(self.source, path, message)


def read_manifest(text: str) -> Manifest:
    return _checked(read_document(text))


def manifest_from(data: object) -> Manifest:
    return _checked(_unwrapped(YamlDocument(data)))


def read_document(text: str) -> YamlDocument:
    """The one mapping in the text, without what servers add. Its fields are not checked yet."""
    try:
        found = read_yaml(text)
    except DocumentError as error:
        raise Refused([Finding(error.problem, error.line)]) from None
    if len(found) > 1:
        raise Refused([Finding(f"There are {len(found)} documents here. Give one policy at a time.", found[1].line())])
    return _unwrapped(found[0] if found else YamlDocument())


def _unwrapped(document: YamlDocument) -> YamlDocument:
    data, lines = document.value, document.lines
    # What `kubectl get` prints when it is given no name.
    if isinstance(data, dict) and data.get("kind") in ("List", "GpuPolicyList") and isinstance(data.get("items"), list):
        if (count := len(data["items"])) != 1:
            raise Refused([_finding(document, ("items",), f"This lists {count} policies. Give one at a time.")])
        data, lines = data["items"][0], {at[2:]: line for at, line in lines.items() if at[:2] == ("items", 0)}
    if not isinstance(data, dict):
        raise Refused(
            [Finding("Write a GpuPolicy: a mapping with apiVersion, kind, metadata and spec.", lines.get(()))]
        )
    data = _without(data, _ADDED_BY_SERVERS)
    if isinstance(data.get("metadata"), dict):
        metadata = _without(data["metadata"], _SERVER_METADATA)
        if isinstance(metadata.get("annotations"), dict):
            metadata["annotations"] = _without(metadata["annotations"], {_LAST_APPLIED})
        # The API server does not keep these when they are empty.
        data["metadata"] = _without(
            metadata, {key for key in ("labels", "annotations") if metadata.get(key) in (None, {})}
        )
    return YamlDocument(data, lines)


def _without(mapping: dict[str, Any], keys: set[str]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}


def _checked(document: YamlDocument) -> Manifest:
    data = document.value
    spec = data.get("spec") if isinstance(data.get("spec"), dict) else {}
    misplaced = dict(_of_another_kind(spec))
    problems = list(misplaced.items())
    if spec.get("kind") == "ScaleToZero" and "idle" not in spec:
        problems.append((("spec", "idle", "for"), "This is required."))
    try:
        checked = Document.model_validate(data)
    except ValidationError as refusal:
        for error in refusal.errors()[:_MAX_FIELDS]:
            at = error["loc"][:-1] if error["loc"][-1:] == ("[key]",) else error["loc"]
            if at[:2] not in misplaced:
                problems.append((at, sentence(error, spec.get("kind"))))
    if problems:
        # Pasting the wrong resource needs one answer, not one for each of its fields.
        problems = [problem for problem in problems if problem[0] == ("kind",) and "kind" in data] or problems
        findings = sorted((_finding(document, *problem) for problem in problems), key=lambda one: one.line or 0)
        raise Refused(findings[:MAX_FINDINGS])
    return Manifest(deepcopy(data), checked.spec, document)


def _of_another_kind(spec: dict[str, Any]) -> Iterator[Problem]:
    kind = spec.get("kind")
    for key, owner in OWNERS.items():
        if key in spec and kind in KINDS and owner != kind:
            yield ("spec", key), f"This field belongs to {owner} policies, and this one is {kind}."


def _finding(document: YamlDocument, at: Location, message: str) -> Finding:
    # A message may quote what was written, which may hold what neither a page nor PostgreSQL can.
    message = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message)
    return Finding(f"{dotted(at)}: {message}" if at else message, document.line(*at), dotted(at))


def as_yaml(data: dict[str, Any]) -> str:
    return yaml_writer.as_yaml(_ordered(data, ()), inline_lists=True)


def _ordered(value: Any, at: tuple[str, ...]) -> Any:
    """Fields in the order of the definition, since PostgreSQL and the API server each have their own."""
    if not isinstance(value, dict):
        return value
    keys = sorted(value, key=lambda key: _ORDER.get((*at, key), len(_ORDER)))
    return {key: _ordered(value[key], (*at, key)) for key in keys}
