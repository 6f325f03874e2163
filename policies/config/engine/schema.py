"""The keys and types of a policy, and of the Determined configuration that its invariants are part of."""

from collections.abc import Iterable
from typing import Any

from clusters.pods.requests import MOST_GPUS
from core.documents.findings import Problem
from core.documents.reading import Location
from policies.config.engine.shapes import (
    ANYTHING,
    FLAG,
    LIST,
    MAPPING,
    NUMBER,
    TEXT,
    WHOLE,
    all_of,
    each,
    either,
    holds,
    list_of,
    map_of,
    matching,
    one_of,
    record,
    variants,
    whole,
)

PRIORITY = whole(1, 99)
SLOTS = whole(0, MOST_GPUS)
TEXTS = list_of(TEXT)
# `gpu` is the old name of `cuda`.
DEVICE_TYPES = ("cpu", "cuda", "rocm", "gpu")
MEMORY_SIZE = r"([0-9]{0,18}\.?[0-9]{1,18}) ?(?:([kmgtpKMGTP])(?:[iI]?[bB])?|[bB])?"

_ABSOLUTE = matching("/.*", "an absolute path")
_NO_PARENT = all_of(TEXT, holds(lambda path: ".." not in path.split("/"), "a path without .. in it"))
_UNITS = "batches records epochs"
_LENGTH = all_of(
    record(each(whole(0), _UNITS)), holds(lambda value: len(value) == 1, "in one unit: batches, records or epochs")
)

STORAGE_SHARED = each(whole(0), "save_experiment_best save_trial_best save_trial_latest")
STORAGE = variants(
    "type",
    {
        "shared_fs": each(TEXT, "host_path storage_path propagation container_path checkpoint_path tensorboard_path"),
        "directory": {"container_path": TEXT},
        "s3": each(TEXT, "bucket access_key secret_key endpoint_url") | {"prefix": _NO_PARENT},
        "gcs": {"bucket": TEXT, "prefix": _NO_PARENT},
        "azure": each(TEXT, "container connection_string account_url credential"),
    },
    STORAGE_SHARED,
)

SEARCHER_SHARED = each(TEXT, "metric source_checkpoint_uuid") | {"smaller_is_better": FLAG, "source_trial_id": WHOLE}
_SINGLE = {"max_length": either("a whole number or a length", {int: whole(0), dict: _LENGTH})}
_GRID = _SINGLE | {"max_concurrent_trials": whole(0)}
_RANDOM = _GRID | {"max_trials": whole(1)}
_DIVISOR = {"divisor": all_of(NUMBER, holds(lambda value: value > 1, "more than 1"))}
_HALVING = _RANDOM | _DIVISOR | {"time_metric": TEXT, "max_time": WHOLE, "stop_once": FLAG}
_ADAPTIVE = _DIVISOR | {"mode": one_of("aggressive", "standard", "conservative"), "max_rungs": whole(1)}
_BUDGETED = _SINGLE | {"budget": _LENGTH, "train_stragglers": FLAG}
_BRACKETS = {"bracket_rungs": list_of(WHOLE)}
_SEARCHER = variants(
    "name",
    {
        "single": _SINGLE,
        "grid": _GRID,
        "random": _RANDOM,
        "async_halving": _HALVING | {"num_rungs": whole(1)},
        "adaptive_asha": _HALVING | _ADAPTIVE | _BRACKETS,
        "adaptive": _BUDGETED | _ADAPTIVE | _BRACKETS,
        "adaptive_simple": _SINGLE | _ADAPTIVE | {"max_trials": whole(1)},
        "sync_halving": _BUDGETED | _DIVISOR | {"num_rungs": whole(1)},
        "custom": _RANDOM | {"unit": one_of(*_UNITS.split())},
    },
    SEARCHER_SHARED,
)

_RANGE = each(NUMBER, "minval maxval") | {"count": whole(1)}
_PARAMETER = variants(
    "type",
    {
        "int": _RANGE | each(WHOLE, "minval maxval"),
        "double": _RANGE,
        "log": _RANGE | {"base": NUMBER},
        "const": {"val": ANYTHING},
        "categorical": {"vals": LIST},
    },
    {},
)


def _hyperparameter(value: Any, at: Location) -> Iterable[Problem]:
    if not isinstance(value, dict):
        return ()
    return _PARAMETER(value, at) if "type" in value else map_of(_hyperparameter)(value, at)


_BIND_MOUNT = record(
    {
        "host_path": _ABSOLUTE,
        "container_path": all_of(TEXT, holds(lambda path: path not in ("", "."), "a path other than .")),
        "read_only": FLAG,
        "propagation": TEXT,
    },
    "host_path container_path",
)
_DEVICE = either(
    "a mapping, or text such as /dev/a:/dev/b",
    {
        dict: record(each(TEXT, "host_path container_path mode"), "host_path container_path"),
        str: matching("/[^:]*:/[^:]*(:[rwm]*)?", "written as /host/path:/container/path"),
    },
)
_RESOURCES = {
    **each(TEXT, "agent_label resource_pool"),
    **each(FLAG, "is_single_node native_parallel"),
    **each(SLOTS, "max_slots slots slots_per_trial"),
    "devices": list_of(_DEVICE),
    "priority": PRIORITY,
    "shm_size": either("a size", {int: whole(0), str: matching(MEMORY_SIZE, "a size such as 512M or 8 GiB")}),
    "weight": NUMBER,
}
_PROXY_PORT = {"proxy_port": NUMBER} | each(FLAG, "proxy_tcp unauthenticated default_service_id")
_ENVIRONMENT = {
    **each(TEXTS, "add_capabilities drop_capabilities"),
    "environment_variables": either(
        "a list of NAME=value, or such lists under cpu, cuda and rocm",
        {list: TEXTS, dict: record(dict.fromkeys(DEVICE_TYPES, TEXTS), is_open=True)},
    ),
    "force_pull_image": FLAG,
    "image": either(
        "an image, or one each under cpu, cuda and rocm",
        {str: TEXT, dict: record(dict.fromkeys(DEVICE_TYPES, TEXT), is_open=True)},
    ),
    "pod_spec": MAPPING,
    "ports": map_of(WHOLE),
    "proxy_ports": list_of(record(_PROXY_PORT, "proxy_port")),
    "registry_auth": record(each(TEXT, "username password auth email serveraddress identitytoken registrytoken")),
}
_ACTION = one_of("cancel_retries", "exclude_node")
_LOG_POLICY = each(TEXT, "name pattern") | {
    "action": either("cancel_retries or exclude_node", {str: _ACTION, dict: record({"type": _ACTION}, "type")})
}
_PACHYDERM = {
    "pachd": record({"host": TEXT, "port": WHOLE}),
    "proxy": record({"scheme": TEXT, "host": TEXT, "port": WHOLE}),
    "dataset": record(each(TEXT, "project repo commit branch token")),
}
_WEBHOOKS = {"webhook_id": list_of(WHOLE), "webhook_name": TEXTS, "exclude": FLAG}
_OPTIMIZATIONS = {
    **each(FLAG, "auto_tune_tensor_fusion average_aggregated_gradients average_training_metrics gradient_compression"),
    **each(whole(0), "tensor_fusion_cycle_time tensor_fusion_threshold"),
    "aggregation_frequency": whole(1),
    "grad_updates_size_file": TEXT,
    "mixed_precision": one_of("O0", "O1", "O2", "O3"),
}
_EXPERIMENT = {
    **each(TEXT, "description name project workspace"),
    **each(FLAG, "debug perform_initial_validation"),
    **each(WHOLE, "preemption_timeout records_per_epoch"),
    **each(MAPPING, "data data_layer"),
    **each(_LENGTH, "min_checkpoint_period min_validation_period"),
    **each(STORAGE, "checkpoint_storage tensorboard_storage"),
    "bind_mounts": list_of(_BIND_MOUNT),
    "checkpoint_policy": one_of("best", "all", "none"),
    "entrypoint": either("text or a list of it", {str: TEXT, list: TEXTS}),
    "environment": record(_ENVIRONMENT),
    "hyperparameters": map_of(_hyperparameter),
    "integrations": record({"pachyderm": record(_PACHYDERM), "webhooks": record(_WEBHOOKS)}),
    "internal": holds(lambda value: value is None, "left empty"),
    "labels": TEXTS,
    "log_policies": list_of(record(_LOG_POLICY)),
    "max_restarts": whole(0),
    "optimizations": record(_OPTIMIZATIONS),
    "pbs": record({"slots_per_node": whole(1), "pbsbatch_args": TEXTS}),
    "profiling": record(each(FLAG, "enabled sync_timings") | each(whole(0), "begin_on_batch end_after_batch")),
    "reproducibility": record({"experiment_seed": whole(0)}),
    "resources": record(_RESOURCES),
    "retention_policy": record({"log_retention_days": whole(-1, 32767)}),
    "scheduling_unit": whole(1),
    "searcher": _SEARCHER,
    "security": record({"kerberos": record({"config_file": TEXT}, "config_file")}),
    "slurm": record({"slots_per_node": whole(1), "gpu_type": TEXT, "sbatch_args": TEXTS}),
}
_ONLY_TASKS = each(TEXT, "work_dir notebook_idle_type") | {"idle_timeout": ANYTHING, "tensorboard_args": TEXTS}

CONFIGS = {"experiments": record(_EXPERIMENT), "tasks": record(_EXPERIMENT | _ONLY_TASKS)}
POLICY = record(
    {
        "constraints": record({"priority_limit": PRIORITY, "resources": record({"max_slots": SLOTS})}),
        "invariant_config": CONFIGS["experiments"],
    }
)
