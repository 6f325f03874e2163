"""Whether a policy rule matches a workload's pods, and why not. Pure: no Django, I/O or clock."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import groupby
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


class Shortlist:
    """Quickly excludes rules that cannot match. Each alternative needs all its identifiers, so it is indexed by one."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        # Rule indexes by source, key and value. The value None matches any value.
        self._filed: dict[str, dict[str, dict[str | None, list[int]]]] = defaultdict(dict)
        self._by_variable: dict[str, list[int]] = defaultdict(list)
        uses = Counter(one for rule in rules for identifiers in rule.alternatives for one in identifiers)
        for place, rule in enumerate(rules):
            for identifiers in filter(None, rule.alternatives):
                rarest = min(identifiers, key=lambda one: (one.source == "env", one.value is None, uses[one]))
                if rarest.source == "env":
                    self._by_variable[rarest.key].append(place)
                else:
                    self._filed[f"{rarest.source}s"].setdefault(rarest.key, {}).setdefault(rarest.value, []).append(
                        place
                    )

    def for_pods(self, pods: Sequence[Manifest]) -> list[Rule]:
        """Return the rules that may match, by precedence.

        Pass real pods, which Kubernetes has validated, not templates.
        """
        places: set[int] = set()
        for part, by_key in self._filed.items():
            for written, _ in groupby(pod["metadata"].get(part) or {} for pod in pods):
                for key in by_key.keys() & written.keys():
                    places.update(by_key[key].get(None, ()), by_key[key].get(written[key], ()))
        for pod in pods if self._by_variable else ():
            for container in containers_of(pod.get("spec") or {}):
                own = (entry.get("name") for entry in container.get("env") or ())
                # A ConfigMap in `envFrom` may set any variable.
                for name in self._by_variable if container.get("envFrom") else own:
                    places.update(self._by_variable.get(name, ()))
        return [self._rules[place] for place in sorted(places)]
