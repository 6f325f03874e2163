"""Every field of a GpuPolicy. Titles and descriptions are the form's labels and help, and `kubectl explain`'s text."""

from collections.abc import Collection
from datetime import timedelta
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator
from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo

from core.documents.findings import Location
from core.documents.validation import NO_VALUE, Model, must
from policies.gpu.format import values
from policies.gpu.format.values import NonEmptyList

GROUP = "gpu.kubeon.io"
VERSION = "v1"
API_VERSION = f"{GROUP}/{VERSION}"
RESOURCE_KIND = "GpuPolicy"
# Kubernetes allows 256 KiB, and the sync adds annotations of its own.
MAX_ANNOTATION_BYTES = 128 * 1024

Kind = Literal["Sharing", "Autoscaling", "ScaleToZero", "Burst"]
Mode = Literal["Recommend", "Approve", "Automatic"]
KINDS: tuple[str, ...] = get_args(Kind)
MODES: tuple[str, ...] = get_args(Mode)

# The fields of `spec` that belong to one kind. All others are common.
OWNERS = {
    "idle": "ScaleToZero",
    "wake": "ScaleToZero",
    "removeEmptyNodes": "ScaleToZero",
    "mig": "Sharing",
    "timeSlicing": "Sharing",
    "capacity": "Autoscaling",
    "packing": "Autoscaling",
    "workloads": "Burst",
    "locations": "Burst",
    "returnHome": "Burst",
}


class Part(Model):
    model_config = ConfigDict(alias_generator=to_camel)

    @classmethod
    def explain_unknown(cls, at: Location, data: dict[str, Any]) -> str:
        if at == ("metadata", "namespace"):
            return "A GpuPolicy is in no namespace. Remove this, and list its namespaces in spec.namespaces."
        if at[:-1] == ("spec",) and (owner := OWNERS.get(str(at[-1]))):
            return f"This field belongs to {owner} policies, and this one is {data['kind']}."
        # In `spec` the policy's kind is known, so the fields of other kinds are not suggested.
        usable = cls.known_keys(data) if at[:-1] == ("spec",) else None
        for path in FIELDS:
            if path[-1] == at[-1] and (usable is None or len(path) == 1 or path[1] not in OWNERS or path[1] in usable):
                return f"There is no such field here. Did you mean {'.'.join(path)}? Check the indentation."
        return super().explain_unknown(at, data)

    @field_validator("*", mode="before")
    @classmethod
    def _has_a_value(cls, value: object) -> object:
        # The API server would drop the field, and a forgotten scope or window would restrict nothing.
        if value is None:
            raise ValueError(NO_VALUE)
        return value


class Limits(Part):
    max_nodes: values.Count | None = Field(
        default=None, title="Most nodes", description="Nodes on their way count too."
    )
    min_nodes: values.Count | None = Field(
        default=None, title="Fewest nodes", description="No node is removed below this."
    )
    max_monthly_cost: values.Dollars | None = Field(
        default=None, title="Most cost a month", description="In dollars at the billed rates, for 730 hours."
    )
    max_gpu_hour: values.Dollars | None = Field(
        default=None, title="Highest GPU-hour price", description="In dollars, with the cost of transfer."
    )

    @field_validator("min_nodes")
    @classmethod
    def _not_above_the_most(cls, fewest: int, info: ValidationInfo) -> int:
        if (most := info.data.get("max_nodes")) is not None and fewest > most:
            raise ValueError(f"{fewest} is above maxNodes, which is {most}.")
        return fewest


class Idle(Part):
    below_percent: Annotated[values.Percent, must(bool, "Utilization is never below 0%. Write more, such as 2%.")] = (
        Field(
            default=2.0,
            alias="gpuUtilizationBelow",
            title="GPU utilization below",
            description="Compute use under this is idle, such as 5%. The default is 2%.",
        )
    )
    duration: Annotated[values.Duration, must(bool, "It must be longer than zero.")] = Field(
        alias="for", title="Idle for", description="How long before the stop, such as 30m, 2h or 1h30m. Up to 14d."
    )
    notice: values.Duration = Field(
        default=timedelta(),
        title="Notice",
        description="How long before the stop its owner is warned. None by default.",
    )
    max_snooze: values.Duration | None = Field(
        default=None,
        title="Snoozes in all",
        description="Beyond this, such as 48h, owners must ask for an exemption. No limit by default.",
    )


class Wake(Part):
    schedule: values.WakeText = Field(
        default="",
        title="Wake schedule",
        description="When stopped workloads come back, such as Mon-Fri 08:00 Europe/Paris.",
    )


class Mig(Part):
    allowed_profiles: NonEmptyList[values.Profile] = Field(
        default=[],
        title="Allowed MIG profiles",
        description="Such as 1g.5gb, 2g.10gb. Each node uses those of its model.",
    )
    headroom: values.Percent | None = Field(
        default=None, title="Memory headroom", description="A margin on top of the measured peak, such as 20%."
    )


class TimeSlicing(Part):
    namespaces: NonEmptyList[values.Namespace] = Field(
        default=[], title="Time-slicing namespaces", description="Only workloads in these may take turns on a card."
    )
    max_replicas: Annotated[values.Count, Field(ge=2)] | None = Field(
        default=None, title="Most sharers of a card", description="At least 2."
    )


class Capacity(Part):
    order: Annotated[
        NonEmptyList[Literal["spot", "on-demand"]],
        must(lambda order: len(set(order)) == len(order), "Name each type once."),
    ] = Field(default=[], title="Capacity order", description="Such as spot, on-demand. A type left out is never used.")


class Packing(Part):
    enabled: bool = Field(default=False, title="Pack nodes", description="Drain an under-used node, then remove it.")
    window: values.WindowText = Field(
        default="",
        title="Packing window",
        description="Such as Sat 02:00-06:00 UTC. The policy's window must be open too.",
    )
    respect_pod_disruption_budgets: Annotated[
        bool, must(bool, "Disruption budgets are always respected. Write true, or remove it.")
    ] = Field(default=True, title="Respect disruption budgets", description="They are always respected.")


class Workloads(Part):
    tolerate: values.LabelKey = Field(
        default="",
        title="Burst taint",
        description="Only work that tolerates this key counts, such as gpu.kubeon.io/burst.",
    )


class Spec(Part):
    kind: Kind = Field(title="Kind", description="The one permission that this policy grants.")
    mode: Mode | None = Field(
        default=None,
        title="Mode",
        description="Recommend only reports, Approve waits for a person, and Automatic acts.",
    )
    clusters: NonEmptyList[values.Name] = Field(
        default=[], title="Clusters", description="Their names. All clusters by default."
    )
    namespaces: NonEmptyList[values.Namespace] = Field(
        default=[], title="Namespaces", description="Only workloads in these."
    )
    node_pools: NonEmptyList[values.Pool] = Field(
        default=[], title="Node pools", description="Only nodes in these pools."
    )
    node_selector: dict[values.LabelKey, values.LabelValue] = Field(
        default={},
        min_length=1,
        max_length=values.MAX_ENTRIES,
        title="Node selector",
        description="Only nodes with all of these labels.",
    )
    window: values.WindowText = Field(
        default="",
        title="Window",
        description="When actions may start, such as Mon-Fri 19:00-23:00 UTC. Any time by default.",
    )
    limits: Limits = Limits()
    local_data_is_scratch: bool = Field(
        default=False,
        title="Local data is scratch",
        description="Files that are on no persistent volume, and a run's progress, may be lost without approval.",
    )

    # Never None in a ScaleToZero policy.
    idle: Idle | None = None
    wake: Wake = Wake()
    remove_empty_nodes: bool = Field(
        default=False, title="Remove empty nodes", description="Remove the GPU nodes that its stops leave empty."
    )

    mig: Mig = Mig()
    time_slicing: TimeSlicing = TimeSlicing()

    capacity: Capacity = Capacity()
    packing: Packing = Packing()

    workloads: Workloads = Workloads()
    locations: NonEmptyList[values.Name] = Field(
        default=[],
        title="Locations",
        description="The only sites to use, such as aws/eu-central-1. The cheapest goes first.",
    )
    return_home: bool = Field(
        default=False, title="Return home", description="Release burst nodes once their pods fit at home."
    )

    @classmethod
    def known_keys(cls, data: dict[str, Any]) -> Collection[str]:
        kind = data.get("kind")
        return [key for key in super().known_keys(data) if kind not in KINDS or OWNERS.get(key, kind) == kind]

    @model_validator(mode="before")
    @classmethod
    def _idle_is_required(cls, data: Any) -> Any:
        return {"idle": {}} | data if isinstance(data, dict) and data.get("kind") == "ScaleToZero" else data


def _small_enough(annotations: dict[str, str]) -> bool:
    return sum(len(f"{key}{value}".encode()) for key, value in annotations.items()) <= MAX_ANNOTATION_BYTES


class Metadata(Part):
    name: values.PolicyName = Field(
        title="Name", description="Its name in each cluster: lower-case letters, digits and hyphens."
    )
    labels: dict[values.LabelKey, values.LabelValue] = Field(default={}, max_length=values.MAX_ENTRIES)
    annotations: Annotated[
        dict[values.LabelKey, values.Text], must(_small_enough, "Together they are over the limit of 128 KiB.")
    ] = Field(default={}, max_length=values.MAX_ENTRIES)


class Document(Part):
    api_version: Literal["gpu.kubeon.io/v1"]
    kind: Literal["GpuPolicy"]
    metadata: Metadata
    spec: Spec


def _fields_of(part: type[BaseModel], *at: str) -> dict[tuple[str, ...], FieldInfo]:
    """Return every field below a part, nested ones too, by its path in a manifest."""
    found = {}
    for name, field in part.model_fields.items():
        path = (*at, field.alias or name)
        found[path] = field
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, Part):
                found |= _fields_of(inner, *path)
    return found


FIELDS = _fields_of(Document)


# The kinds that act on workloads, which can be attached to them.
ATTACHABLE = ("ScaleToZero", "Sharing")


def overlaps(a: Spec, b: Spec) -> bool:
    """Say whether two policies could act on the same thing. They could, unless their manifests keep them apart."""
    if a.kind != b.kind or _only_by_attachment(a) or _only_by_attachment(b):
        return False
    lists = [(a.clusters, b.clusters), (a.node_pools, b.node_pools)]
    # Autoscaling and Burst share the nodes and their limits, whichever namespaces they serve.
    if a.kind in ATTACHABLE:
        lists.append((a.namespaces, b.namespaces))
    if any(ours and theirs and set(ours).isdisjoint(theirs) for ours, theirs in lists):
        return False
    return all(b.node_selector.get(key, value) == value for key, value in a.node_selector.items())


def _only_by_attachment(spec: Spec) -> bool:
    return spec.kind in ATTACHABLE and not (spec.namespaces or spec.node_pools or spec.node_selector)
