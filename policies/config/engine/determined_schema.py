# mypy: disable-error-code="valid-type, misc"
"""The fields of a Determined configuration, as Pydantic models."""

from typing import Annotated, Any, Literal, Required

from pydantic import Field

from clusters.pods.requests import MOST_GPUS
from core.documents.document import value_at
from core.documents.validation import OpenModel, by_type, checked_as, matching, must, section


def each(kind: Any, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), kind)


def _tagged(tag: str, fields_by_tag: dict[str, dict[str, Any]], shared: dict[str, Any]) -> Any:
    """The value of the field `tag` says which other fields there are. Without it, those of every value are allowed."""
    common = {tag: Literal[tuple(fields_by_tag)], **shared}
    models = {name: section(**common, **fields) for name, fields in fields_by_tag.items()}
    untagged = section(**common, **{name: kind for fields in fields_by_tag.values() for name, kind in fields.items()})
    return checked_as(lambda value: models.get(str(value_at(value, tag)), untagged))


# `gpu` is the old name of `cuda`.
DEVICE_TYPES = ("cpu", "cuda", "rocm", "gpu")
MEMORY_SIZE = r"([0-9]{0,18}\.?[0-9]{1,18}) ?(?:([kmgtpKMGTP])(?:[iI]?[bB])?|[bB])?"
NO_PARENT = must(lambda path: ".." not in path.split("/"), "Write a path without .. in it.")

Count = Annotated[int, Field(ge=0)]
Positive = Annotated[int, Field(ge=1)]
Priority = Annotated[int, Field(ge=1, le=99)]
Slots = Annotated[int, Field(ge=0, le=MOST_GPUS)]
AbsolutePath = Annotated[str, matching("/.*", "Write an absolute path.")]
Length = Annotated[
    section(**each(Count, "batches records epochs")),
    must(lambda length: len(length.model_fields_set) == 1, "Use one unit: batches, records or epochs."),
]

STORAGE_SHARED = each(Count, "save_experiment_best save_trial_best save_trial_latest")
Storage = _tagged(
    "type",
    {
        "shared_fs": each(str, "host_path storage_path propagation container_path checkpoint_path tensorboard_path"),
        "directory": {"container_path": str},
        "s3": each(str, "bucket access_key secret_key endpoint_url") | {"prefix": Annotated[str, NO_PARENT]},
        "gcs": {"bucket": str, "prefix": Annotated[str, NO_PARENT]},
        "azure": each(str, "container connection_string account_url credential"),
    },
    STORAGE_SHARED,
)

SEARCHER_SHARED = each(str, "metric source_checkpoint_uuid") | {"smaller_is_better": bool, "source_trial_id": int}
_SINGLE: dict[str, Any] = {"max_length": by_type({int: Count, dict: Length}, "Write a whole number or a length.")}
_GRID = _SINGLE | {"max_concurrent_trials": Count}
_RANDOM = _GRID | {"max_trials": Positive}
_DIVISOR: dict[str, Any] = {"divisor": Annotated[float, Field(gt=1)]}
_HALVING = _RANDOM | _DIVISOR | {"time_metric": str, "max_time": int, "stop_once": bool}
_ADAPTIVE = _DIVISOR | {"mode": Literal["aggressive", "standard", "conservative"], "max_rungs": Positive}
_BUDGETED = _SINGLE | {"budget": Length, "train_stragglers": bool}
Searcher = _tagged(
    "name",
    {
        "single": _SINGLE,
        "grid": _GRID,
        "random": _RANDOM,
        "async_halving": _HALVING | {"num_rungs": Positive},
        "adaptive_asha": _HALVING | _ADAPTIVE | {"bracket_rungs": list[int]},
        "adaptive": _BUDGETED | _ADAPTIVE | {"bracket_rungs": list[int]},
        "adaptive_simple": _SINGLE | _ADAPTIVE | {"max_trials": Positive},
        "sync_halving": _BUDGETED | _DIVISOR | {"num_rungs": Positive},
        "custom": _RANDOM | {"unit": Literal["batches", "records", "epochs"]},
    },
    SEARCHER_SHARED,
)

_RANGE = each(float, "minval maxval") | {"count": Positive}
Parameter = _tagged(
    "type",
    {
        "int": _RANGE | each(int, "minval maxval"),
        "double": _RANGE,
        "log": _RANGE | {"base": float},
        "const": {"val": Any},
        "categorical": {"vals": list},
    },
    {},
)
# A constant, a parameter with a type, or a group of these.
Hyperparameter: Any = checked_as(
    lambda one: (Parameter if "type" in one else dict[str, Hyperparameter]) if isinstance(one, dict) else Any
)

BindMount = section(
    host_path=Required[AbsolutePath],
    container_path=Required[Annotated[str, must(lambda path: path not in ("", "."), "Write a path other than `.`.")]],
    read_only=bool,
    propagation=str,
)
_DEVICE = "Write /host/path:/container/path, or a mapping with host_path and container_path."
DeviceText = Annotated[str, matching("/[^:]*:/[^:]*(:[rwm]*)?", _DEVICE)]
Device = by_type({str: DeviceText, dict: section(**each(Required[str], "host_path container_path"), mode=str)}, _DEVICE)
_SIZE = "Write a size such as 512M or 8 GiB."
Size = by_type({int: Count, str: Annotated[str, matching(MEMORY_SIZE, _SIZE)]}, _SIZE)
Resources = section(
    **each(str, "agent_label resource_pool"),
    **each(bool, "is_single_node native_parallel"),
    **each(Slots, "max_slots slots slots_per_trial"),
    devices=list[Device],
    priority=Priority,
    shm_size=Size,
    weight=float,
)


def variables_of(item: Any) -> Any:
    by_device = section(OpenModel, **dict.fromkeys(DEVICE_TYPES, list[item]))
    message = "Write a list of NAME=value, or such lists under cpu, cuda and rocm."
    return by_type({list: list[item], dict: by_device}, message)


Images = section(OpenModel, **dict.fromkeys(DEVICE_TYPES, str))
ProxyPort = section(proxy_port=Required[float], **each(bool, "proxy_tcp unauthenticated default_service_id"))
Environment = section(
    **each(list[str], "add_capabilities drop_capabilities"),
    environment_variables=variables_of(str),
    force_pull_image=bool,
    image=by_type({str: str, dict: Images}, "Write an image, or one each under cpu, cuda and rocm."),
    pod_spec=dict,
    ports=dict[str, int],
    proxy_ports=list[ProxyPort],
    registry_auth=section(**each(str, "username password auth email serveraddress identitytoken registrytoken")),
)
LogAction = Literal["cancel_retries", "exclude_node"]
LogPolicy = section(
    **each(str, "name pattern"),
    action=by_type({str: LogAction, dict: section(type=Required[LogAction])}, "Write cancel_retries or exclude_node."),
)
Pachyderm = section(
    pachd=section(host=str, port=int),
    proxy=section(scheme=str, host=str, port=int),
    dataset=section(**each(str, "project repo commit branch token")),
)
Webhooks = section(webhook_id=list[int], webhook_name=list[str], exclude=bool)
Optimizations = section(
    **each(bool, "auto_tune_tensor_fusion average_aggregated_gradients average_training_metrics gradient_compression"),
    **each(Count, "tensor_fusion_cycle_time tensor_fusion_threshold"),
    aggregation_frequency=Positive,
    grad_updates_size_file=str,
    mixed_precision=Literal["O0", "O1", "O2", "O3"],
)
Experiment = section(
    **each(str, "description name project workspace"),
    **each(bool, "debug perform_initial_validation"),
    **each(int, "preemption_timeout records_per_epoch"),
    **each(dict, "data data_layer"),
    **each(Length, "min_checkpoint_period min_validation_period"),
    **each(Storage, "checkpoint_storage tensorboard_storage"),
    bind_mounts=list[BindMount],
    checkpoint_policy=Literal["best", "all", "none"],
    entrypoint=by_type({str: str, list: list[str]}, "Write text, or a list of texts."),
    environment=Environment,
    hyperparameters=dict[str, Hyperparameter],
    integrations=section(pachyderm=Pachyderm, webhooks=Webhooks),
    internal=type(None),
    labels=list[str],
    log_policies=list[LogPolicy],
    max_restarts=Count,
    optimizations=Optimizations,
    pbs=section(slots_per_node=Positive, pbsbatch_args=list[str]),
    profiling=section(enabled=bool, sync_timings=bool, begin_on_batch=Count, end_after_batch=Count),
    reproducibility=section(experiment_seed=Count),
    resources=Resources,
    retention_policy=section(log_retention_days=Annotated[int, Field(ge=-1, le=32767)]),
    scheduling_unit=Positive,
    searcher=Searcher,
    security=section(kerberos=section(config_file=Required[str])),
    slurm=section(slots_per_node=Positive, gpu_type=str, sbatch_args=list[str]),
)
Task = section(Experiment, work_dir=str, notebook_idle_type=str, idle_timeout=Any, tensorboard_args=list[str])
CONFIGS = {"experiments": Experiment, "tasks": Task}
