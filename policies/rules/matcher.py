"""Whether a policy rule matches a workload's pods, and why not. Pure: no Django, I/O or clock."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Self

import msgspec

from clusters.kube.resources import Manifest
from policies.rules.environment import ConfigMaps, containers_of, digest, look_up

SOURCES = {"label": "label", "annotation": "annotation", "env": "environment variable"}


class Match(IntEnum):
    """Ordered so that AND is `min` and OR is `max`."""

    NO = 0
    UNKNOWN = 1
    YES = 2


@dataclass(frozen=True, slots=True)
class Identifier:
    source: str
    key: str
    value: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        # The value of a variable is not shown, since it may be a secret.
        shown = "" if self.value is None or self.source == "env" else f"={self.value}"
        return f"{SOURCES[self.source]} {self.key}{shown}"


@dataclass(frozen=True, slots=True)
class Rule:
    uuid: str
    name: str
    policy: str
    tag: str
    precedence: int
    alternatives: tuple[tuple[Identifier, ...], ...]

    @classmethod
    def of(cls, uuid: str, name: str, policy: str, tag: str, precedence: int, rules: list[Any]) -> Self:
        alternatives = tuple(tuple(Identifier(**written) for written in rule["identifiers"]) for rule in rules)
        return cls(uuid, name, policy, tag, precedence, alternatives)


class Check(msgspec.Struct, frozen=True):
    """The result of checking one identifier against one pod."""

    identifier: Identifier
    match: Match
    has_key: bool = False
    is_hidden: bool = False
    unread: str = ""


class Result(msgspec.Struct, frozen=True):
    rule: Rule
    # For each alternative, its checks on the pod that came closest.
    attempts: tuple[tuple[Check, ...], ...]

    @property
    def match(self) -> Match:
        return max(map(all_of, self.attempts), default=Match.NO)

    @property
    def unread(self) -> list[str]:
        """The ConfigMaps that could turn it into a match."""
        open_attempts = (attempt for attempt in self.attempts if all_of(attempt) == Match.UNKNOWN)
        return sorted({check.unread for attempt in open_attempts for check in attempt if check.unread})


def all_of(checks: Sequence[Check]) -> Match:
    return min((check.match for check in checks), default=Match.NO)


def match(rule: Rule, pods: Sequence[Manifest], config_maps: ConfigMaps) -> Result:
    return Result(rule, tuple(_closest(identifiers, pods, config_maps) for identifiers in rule.alternatives))


def check(identifier: Identifier, pod: Manifest, config_maps: ConfigMaps) -> Check:
    if identifier.source == "env":
        checks = (_check_variable(identifier, one, config_maps) for one in containers_of(pod.get("spec") or {}))
        return max(checks, key=lambda one: (one.match, one.has_key), default=Check(identifier, Match.NO))
    written = (pod.get("metadata") or {}).get(f"{identifier.source}s") or {}
    has_key = identifier.key in written
    matches = has_key and identifier.value in (None, written[identifier.key])
    return Check(identifier, Match.YES if matches else Match.NO, has_key)


def _closest(identifiers: Sequence[Identifier], pods: Sequence[Manifest], config_maps: ConfigMaps) -> tuple[Check, ...]:
    attempts = []
    for pod in pods:
        checks = tuple(check(identifier, pod, config_maps) for identifier in identifiers)
        if all_of(checks) == Match.YES:
            return checks
        attempts.append(checks)
    return max(attempts, key=lambda checks: (all_of(checks), sum(one.match for one in checks)), default=())


def _check_variable(identifier: Identifier, container: Manifest, config_maps: ConfigMaps) -> Check:
    variable = look_up(container, identifier.key, config_maps)
    if variable.is_set and identifier.value is None:
        return Check(identifier, Match.YES, True)
    if variable.unread:
        return Check(identifier, Match.UNKNOWN, unread=variable.unread)
    matches = identifier.value is not None and variable.hashed == digest(identifier.value)
    return Check(identifier, Match.YES if matches else Match.NO, variable.is_set, variable.hashed is None)
