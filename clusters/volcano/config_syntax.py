"""The words that each version of Volcano's scheduler knows, and YAML as its library (go-yaml 2) reads it."""

import math
import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from core.documents.validation import PartialModel, must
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


class _Entry(PartialModel):
    """A plugin, or the configuration of an action."""

    name: str | None = None
    arguments: dict[str, Any] | None = None


def _expect(kind: type, message: str) -> BeforeValidator:
    """Refuse a value of another type with a message that has an example."""
    return BeforeValidator(must(lambda value: isinstance(value, kind), message).func)


_Plugin = Annotated[_Entry, _expect(dict, "Write a mapping, such as “- name: gang”.")]


class _Tier(PartialModel):
    plugins: Annotated[list[_Plugin], _expect(list, "Write a list, with items such as “- name: gang”.")] | None = None


_Metric = Annotated[
    Any, must(lambda value: not isinstance(value, dict | list), "Write text. Join nested names with a dot: tls.name.")
]


class SchedulerConfig(PartialModel):
    """The lists and mappings that Volcano expects. It rejects the whole file if one has another type."""

    actions: Annotated[str, _expect(str, 'Write one text with commas, such as "enqueue, allocate".')] | None = None
    tiers: Annotated[list[_Tier], _expect(list, "Write a list, with items such as “- plugins:”.")] | None = None
    configurations: list[_Entry] | None = None
    metrics: dict[str, _Metric] | None = None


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
