"""Queues that Volcano's webhook accepts, and that stop older schedulers for the whole cluster."""

from collections.abc import Iterator
from dataclasses import dataclass

from clusters.pods.requests import Requests
from clusters.volcano.scheduler_config import LiveConfig
from queues.shares import NEGLIGIBLE, full_demand
from queues.spec import ROOT, Spec, amount, shown
from queues.tree_rules import Breach, Tree

CRASHES = "Before 1.12, Volcano's scheduler then crashes."
HALTS = "This version of Volcano would then stop scheduling in every queue."


def has_hazards(config: LiveConfig) -> bool:
    return _crashes_on_guarantees(config) or _halts_on_tree(config)


@dataclass(frozen=True)
class Hazards:
    config: LiveConfig
    # What the cluster's nodes add up to.
    totals: Requests

    def breaches(self, tree: Tree) -> Iterator[Breach]:
        queues = {name: spec for name, spec in tree.items() if name != ROOT}
        if _crashes_on_guarantees(self.config):
            yield from self._guarantees(queues)
        if _halts_on_tree(self.config):
            yield from self._under_root(queues, tree.get(ROOT, Spec()))
            if _minor(self.config) < (1, 13):
                yield from _caps_that_parents_lack(queues)

    def _guarantees(self, queues: Tree) -> Iterator[Breach]:
        """proportion hands out guarantees on top of the shares by weight, and panics if that is more than there is."""
        for resource in sorted({resource for spec in queues.values() for resource in spec.guarantee}):
            total = self.totals.get(resource, 0)
            guaranteed = sum(amount(spec.guarantee, resource) for spec in queues.values())
            has = f"and the cluster has {shown(resource, total)}. {CRASHES}"
            if guaranteed > total + NEGLIGIBLE:
                message = f"For {resource}, the guarantees would add up to {shown(resource, guaranteed)}, {has}"
                yield Breach((resource, "guarantees"), ("guarantee",), message, guaranteed - total)
            elif (handed_out := sum(full_demand(queues, resource, total).values())) > total * (1 + NEGLIGIBLE):
                message = (
                    f"For {resource}, the shares and guarantees would add up to {shown(resource, handed_out)} when "
                    f"every queue is busy, {has} Keep each guarantee within its queue's share by weight."
                )
                yield Breach((resource, "shares"), ("guarantee", "capability", "weight"), message)

    def _under_root(self, queues: Tree, root: Spec) -> Iterator[Breach]:
        """The capacity plugin limits root's children to the cluster's size or, from 1.13, to root's own amounts."""
        own = root if _minor(self.config) >= (1, 13) else Spec()
        ceiling, deserved = own.capability or self.totals, own.deserved or self.totals
        for name, spec in queues.items():
            for resource, cap in spec.capability.items():
                if (excess := amount(spec.capability, resource) - (most := amount(ceiling, resource))) > 0:
                    message = f"For {resource}, {cap} is above the whole cluster's {shown(resource, most)}. {HALTS}"
                    yield Breach((name, resource, "cluster"), ("capability",), message, excess)
        top = [spec for spec in queues.values() if not spec.parent]
        for resource in sorted({resource for spec in top for resource in (*spec.deserved, *spec.guarantee)}):
            promised = sum(max(amount(spec.deserved, resource), amount(spec.guarantee, resource)) for spec in top)
            if (excess := promised - (most := amount(deserved, resource))) > NEGLIGIBLE:
                message = (
                    f"For {resource}, the queues under root would deserve {shown(resource, promised)} together, "
                    f"above the whole cluster's {shown(resource, most)}. {HALTS}"
                )
                yield Breach((ROOT, resource, "sum"), ("deserved", "guarantee"), message, excess)


def _caps_that_parents_lack(queues: Tree) -> Iterator[Breach]:
    """Only a cap on CPU or memory is inherited. Any other that is missing counts as none at all."""
    for name, spec in queues.items():
        if parent := queues.get(spec.parent):
            for resource in sorted(spec.capability.keys() - parent.capability.keys() - {"cpu", "memory"}):
                message = f"{name} would have a capability for {resource}, and its parent {spec.parent} none. {HALTS}"
                yield Breach((name, resource, "uncapped"), ("capability",), message)


def _crashes_on_guarantees(config: LiveConfig) -> bool:
    return "proportion" in config.plugins and (1, 0) <= _minor(config) < (1, 12)


def _halts_on_tree(config: LiveConfig) -> bool:
    return "capacity" in config.hierarchical and (1, 11) <= _minor(config) < (1, 14)


def _minor(config: LiveConfig) -> tuple[int, ...]:
    return (config.scheduler.version or ())[:2]
