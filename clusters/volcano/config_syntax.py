"""The words that each version of Volcano's scheduler knows, and YAML as its library (go-yaml 2) reads it."""

import math
import re
from typing import Annotated, Any

from core.documents.validation import PartialModel, by_type, must, section
from core.documents.yaml_writer import as_yaml

# Minor versions, here and below.
OLDEST, NEWEST = 7, 15
# These drop an action that they do not know. The others reject the whole file.
LENIENT = (12, 13)
# In the order in which they usually run.
ACTIONS_SINCE = {
    **dict.fromkeys(("enqueue", "allocate", "preempt", "reclaim", "backfill", "shuffle"), OLDEST),
    **dict.fromkeys(("gangpreempt", "gangreclaim"), 15),
}
# Volcano's own mix of `enable`, `enabled` and `Enabled`.
_FLAGS = {
    (7, NEWEST): "enableJobOrder enableTaskOrder enableQueueOrder enableNodeOrder enableJobReady enableJobPipelined "
    "enableJobEnqueued enableJobStarving enablePreemptable enableReclaimable enablePredicate enableHierarchy "
    "enabledVictim enableBestNode enableTargetJob enableReservedNodes EnabledClusterOrder",
    (7, 7): "enableNamespaceOrder",
    (8, NEWEST): "enabledOverused enabledAllocatable",
    (9, NEWEST): "enablePreemptive",
    (12, NEWEST): "enabledHyperNodeOrder",
    (14, NEWEST): "enabledSubJobReady enabledSubJobPipelined enabledSubJobOrder enabledHyperNodeGradient",
}

_WORDS: dict[str, Any] = {
    spelling: meaning
    for words, meaning in (("y yes on true", True), ("n no off false", False), ("~ null", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None, ".nan": math.nan, ".NaN": math.nan, ".NAN": math.nan}
_INFINITY = re.compile(r"[-+]?\.(inf|Inf|INF)")
_INTEGER = re.compile(r"[-+]?(0[xX][0-9a-fA-F]{1,16}|0[oO][0-7]{1,22}|0[bB][01]{1,64}|[1-9][0-9]{0,19})")
_OCTAL = re.compile(r"[-+]?0[0-7]{0,22}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def _list_of(item: Any, example: str) -> Any:
    entry = by_type({dict: item}, f"Write a mapping, such as “{example}”.")
    return by_type({list: list[entry]}, f"Write a list, with items such as “{example}”.")  # type: ignore[valid-type]


_Entry = section(PartialModel, name=str, arguments=dict)
_FLAT = must(lambda value: not isinstance(value, dict | list), "Write text. Join nested names with a dot: tls.name.")
# The lists and mappings that Volcano expects. It rejects the whole file if one has another type.
SchedulerConfig = section(
    PartialModel,
    actions=by_type({str: str}, 'Write one text with commas, such as "enqueue, allocate, backfill".'),
    tiers=_list_of(section(PartialModel, plugins=_list_of(_Entry, "- name: gang")), "- plugins:"),
    configurations=_list_of(_Entry, "- name: allocate"),
    metrics=dict[str, Annotated[Any, _FLAT]],
)


def flags_of(minor: int) -> frozenset[str]:
    spans = _FLAGS.items()
    return frozenset(flag for (since, until), flags in spans if since <= minor <= until for flag in flags.split())


def read_scalar(text: str) -> Any:
    """The meaning of unquoted text: `n` is false, `010` is 8 and `1e3` is 1000.0."""
    if text in _WORDS:
        return _WORDS[text]
    if _INFINITY.fullmatch(text):
        return float(text.replace(".", ""))
    digits = text.replace("_", "") if text[0] in "+-0123456789" else text
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return float(digits)
    return str(text)


def emit(config: dict[str, Any]) -> str:
    return as_yaml(config, like_helm=True)
