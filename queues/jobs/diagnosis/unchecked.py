"""What may hold up a waiting job, and is not worked out by the diagnosis. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from clusters.adapters import ADAPTERS
from clusters.kube.manifests import field_at, key_of
from clusters.kube.resources import POD, POD_GROUP, QUEUE, RESOURCE_QUOTA, Manifest
from clusters.nodes.volumes import Claim, claims_of, with_volumes
from clusters.objects import Objects, group_key
from clusters.placement.demands import Demand
from clusters.volcano.schedulers import LiveConfig
from clusters.workloads.snapshot import BoundClaim
from queues.jobs.listing import job_uid

# Each is worked out, or only orders jobs, scores nodes or picks victims.
KNOWN_PLUGINS = frozenset(
    {"priority", "gang", "conformance", "overcommit", "drf", "predicates", "proportion", "capacity"}
    | {"nodeorder", "binpack", "pdb", "cdp"}
)
KNOWN_ACTIONS = frozenset({"enqueue", "allocate", "backfill", "preempt", "reclaim"})
CLAIMING = ("persistentVolumeClaim", "ephemeral", "volumeClaim", "volumeClaimName")
# These arguments of `predicates` add rules of their own.
EXTRA_PREDICATE = re.compile(r"predicate\.(Proportional|GPUSharing|GPUNumber|VGPU)Enable(?![\"']?: *false)")


def unchecked_setting(config: LiveConfig | None) -> str:
    if config is None or config.problem:
        return "a scheduler whose configuration it cannot read"
    if config.scheduler.uses_only_some_nodes:
        return "a scheduler that uses only some of the nodes"
    if plugins := config.plugins - KNOWN_PLUGINS:
        return f"the scheduler's plugin {min(plugins)[:60]}"
    if actions := set(config.actions) - KNOWN_ACTIONS:
        return f"the scheduler's action {min(actions)}"
    argument = EXTRA_PREDICATE.search(config.text or "")
    return f"the scheduler's argument {argument[0]}" if argument else ""


class UncheckedRules:
    """Those of a job's own pods, PodGroup, queue and namespace. An answer names no object: any team may see it."""

    def __init__(self, objects: Objects) -> None:
        self.owners, self.classes = objects.by_uid, objects.priority_values()
        self.pods = objects[POD]
        self.groups = {job_uid(group): group for group in objects[POD_GROUP]}
        self.queues = {queue["metadata"]["name"]: queue.get("spec", {}) for queue in objects[QUEUE]}
        self.with_other_quotas = {key_of(quota)[0] for quota in objects[RESOURCE_QUOTA] if _is_unchecked(quota)}
        self.unplaced: dict[tuple[str, str], list[Manifest]] = defaultdict(list)
        for pod in objects[POD]:
            if not pod["spec"].get("nodeName"):
                self.unplaced[group_key(pod)].append(pod["spec"])

    def near_its_volumes(self, demand: Demand, bound: Mapping[Claim, BoundClaim]) -> Demand | None:
        """The demand, kept to the nodes that reach all of its volumes. None unless each is bound and free for it."""
        specs, own = self._specs(demand)
        claims = {
            (
                demand.namespace,
                field_at(volume, ("persistentVolumeClaim", "claimName")) or volume.get("volumeClaimName", ""),
            )
            for volume in _claiming([*specs, *own])
        }
        future_pods = 0 if demand.pods_exist else sum(ask.count for ask in demand.asks)
        for claim in claims:
            # A volume that attaches to one node would leave a second pod unable to start.
            if claim not in bound or (not bound[claim].is_shared and self._users[claim] + future_pods > 1):
                return None
        terms = {claim: bound[claim].node_terms for claim in sorted(claims)}
        return replace(demand, asks=tuple(with_volumes(ask, terms, terms) for ask in demand.asks))

    def of(self, demand: Demand, *, is_near_its_volumes: bool = False) -> str:
        specs, own = self._specs(demand)
        future = [] if demand.pods_exist else [*specs, *own]
        rules = {ask.unchecked_rule: ask.unchecked_rule for ask in demand.asks} | {
            "where a volume can be attached": not is_near_its_volumes and _claiming([*specs, *own]),
            "a network topology": any(spec.get("networkTopology") or spec.get("subGroupPolicy") for spec in own),
            "a first-in, first-out queue": field_at(self.queues, (demand.queue, "dequeueStrategy")) == "fifo",
            "a quota on limits or with scopes": not demand.pods_exist and demand.namespace in self.with_other_quotas,
            "a runtime class's overhead": any(spec.get("runtimeClassName") for spec in future),
            "a PriorityClass that does not exist": any(
                name not in self.classes for spec in future if (name := spec.get("priorityClassName"))
            ),
        }
        return next((name for name, is_there in rules.items() if is_there), "")

    def _specs(self, demand: Demand) -> tuple[list[Manifest], list[Manifest]]:
        """Those of its pods and templates, and those of its PodGroup and owner."""
        group = self.groups.get(demand.uid)
        specs = list(self.unplaced[key_of(group)]) if group else []
        if owner := self.owners.get(demand.uid) or (not demand.pods_exist and self.owners.get(demand.workload_uid)):
            specs += [pod_set.spec for pod_set in ADAPTERS[owner.resource].pod_sets(owner.manifest)]
        return specs, [found.get("spec", {}) for found in (group, owner and owner.manifest) if found]

    @cached_property
    def _users(self) -> Counter[Claim]:
        return Counter(claim for pod in self.pods for claim in set(claims_of(pod)))


def _claiming(specs: list[Manifest]) -> list[Manifest]:
    return [volume for spec in specs for volume in spec.get("volumes") or () if not volume.keys().isdisjoint(CLAIMING)]


def _is_unchecked(quota: Manifest) -> bool:
    spec = quota.get("spec", {})
    on_limits = any(key.startswith("limits.") for key in spec.get("hard") or ())
    return on_limits or bool(spec.get("scopes") or spec.get("scopeSelector"))
