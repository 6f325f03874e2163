"""The interface that each kind of document implements, and helpers for it."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

from django.core.exceptions import ValidationError
from rest_framework import serializers

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.accounts.models import Workspace
from core.documents.document import MAX_FINDINGS, YamlDocument
from core.documents.findings_error import refusals_as_invalid
from core.documents.validation import Model, must, unknown_key, validate
from core.documents.yaml_writer import as_yaml
from portal.as_code.reading import Problems, Source

API_VERSION = "gpuportal/v1"
MAX_NAME_LENGTH = 253
NOTE = "Applied from a file."

Data = dict[str, Any]


Name = Annotated[
    str,
    must(
        lambda name: 0 < len(name) <= MAX_NAME_LENGTH and "\0" not in name and name == name.strip(),
        f"Give 1 to {MAX_NAME_LENGTH} characters, with no NUL, and no space at either end.",
    ),
]


class Metadata(Model):
    name: Name


class WorkspaceMetadata(Metadata):
    workspace: Name = ""


class Envelope(Model):
    """The fields around the `spec` of the portal's own kinds. The REST API's serializers check the `spec` itself."""

    apiVersion: str
    kind: str
    metadata: Metadata
    spec: Data | None = None


class WorkspaceEnvelope(Envelope):
    metadata: WorkspaceMetadata


class Key(NamedTuple):
    kind: str
    name: str
    # The workspace or the cluster, for kinds whose names are unique only there.
    within: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.within}/{self.name}" if self.within else f"{self.kind} {self.name}"


@dataclass(frozen=True)
class Wanted:
    key: Key
    source: Source
    # As the kind's `read` returned it.
    fields: Data


@dataclass(frozen=True, eq=False)
class Step:
    """A call of a service. It finds its objects by name, since those of a rehearsal are rolled back."""

    key: Key
    run: Callable[[], object]
    # For a step that calls a cluster: makes the same checks and leaves the same rows, without calling it.
    rehearse: Callable[[], object] | None = None
    # Runs only when no other step can, to break a deadlock between two objects.
    is_spare: bool = False
    # Other objects that change with it.
    also: tuple[Key, ...] = ()


@dataclass
class Context:
    actor: Actor
    # For documents that name none.
    cluster: Cluster | None = None
    dry_run: bool = False
    prune: bool = False
    confirm: bool = False
    problems: Problems = field(default_factory=Problems)
    warnings: list[str] = field(default_factory=list)

    def warn(self, key: Key, messages: Iterable[str]) -> None:
        self.warnings += [f"{key}: {message}" for message in messages]

    def cluster_named(self, name: object) -> Cluster:
        if name is None and self.cluster:
            return self.cluster
        found = [cluster for cluster in Cluster.objects.all() if name in (None, cluster.name)]
        if len(found) == 1:
            return found[0]
        unnamed = "There are several clusters, so name one." if found else "Connect a cluster first."
        raise ValidationError({"cluster": unnamed if name is None else f"There is no cluster named {name!s:.70}."})


class Kind(ABC):
    name: str
    api_version = API_VERSION
    # Whether `metadata` may name a workspace.
    has_workspace = False
    # Whether the clusters' PriorityClasses follow from it.
    shapes_admission = False

    @abstractmethod
    def stored(self) -> dict[Key, Data]:
        """Return the document of each object, credentials included, in the order of an export."""

    @abstractmethod
    def read(self, context: Context, key: Key, document: Data) -> Data:
        """Checks the types of a document's fields, and returns them as `steps` takes them."""

    @abstractmethod
    def steps(self, context: Context, wanted: list[Wanted], unwanted: list[Key]) -> Iterator[Step]:
        """Runs outside a transaction, so this is where clusters are read."""

    def identify(self, context: Context, document: Data) -> Key:
        with refusals_as_invalid():
            metadata = validate(WorkspaceEnvelope if self.has_workspace else Envelope, YamlDocument(document)).metadata
        return Key(self.name, metadata.name, getattr(metadata, "workspace", ""))

    def refresh(self, keys: Collection[Key]) -> None:  # noqa: B027
        """For a kind whose objects live in clusters: bring the stored ones up to date."""

    def prunable(self, stored: Iterable[Key], wanted: Collection[Key]) -> list[Key]:
        return [key for key in stored if key not in wanted]

    def shown(self, document: Data) -> Data:
        """Return the document without its credentials."""
        return document

    def as_yaml(self, document: Data) -> str:
        return as_yaml(self.shown(document))

    def entry(self, name: str, spec: Data, workspace: str = "") -> tuple[Key, Data]:
        metadata = {"name": name} | ({"workspace": workspace} if workspace else {})
        document = {"apiVersion": self.api_version, "kind": self.name, "metadata": metadata, "spec": spec}
        return Key(self.name, name, workspace), document


def by_name(entries: Iterable[tuple[Key, Data]]) -> dict[Key, Data]:
    """Sorted here, since each database has its own idea of alphabetical order."""
    return dict(sorted(entries, key=lambda entry: (entry[0].within, entry[0].name)))


def with_sorted_keys(value: Any) -> Any:
    """PostgreSQL keeps JSON's keys in an order of its own, and SQLite as they came."""
    return json.loads(json.dumps(value, sort_keys=True))


def mapping(parent: Data, key: str) -> Data:
    value = parent.get(key)
    if value is not None and not isinstance(value, dict):
        raise ValidationError({key: "Give a mapping of keys to values."})
    return value or {}


def name_in(metadata: Data) -> str:
    """For a Kubernetes kind, whose metadata may have other fields."""
    with refusals_as_invalid():
        return validate(Metadata, YamlDocument({"metadata": {"name": metadata.get("name")}}), ("metadata",)).name


def refuse_unknown(data: Data, known: Collection[str]) -> None:
    if unknown := [key for key in data if key not in known]:
        raise ValidationError({key: unknown_key(key, known) for key in unknown[:MAX_FINDINGS]})


def parse(serializer_class: type[serializers.Serializer[Any]], spec: Data, known: Collection[str]) -> Data:
    """Reads these fields as the REST API does."""
    refuse_unknown(spec, known)
    serializer = serializer_class(data=spec)
    for name in set(serializer.fields) - set(known):
        del serializer.fields[name]
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)


def switch(value: object, path: str) -> bool | None:
    """An annotation's value is text."""
    if value is not None and str(value).lower() not in ("true", "false"):
        raise ValidationError({path: "Give true or false."})
    return None if value is None else str(value).lower() == "true"


def workspace_named(name: str) -> Workspace:
    if found := Workspace.objects.filter(name=name).first():
        return found
    raise ValidationError({"workspace": f"There is no workspace named {name}."})
