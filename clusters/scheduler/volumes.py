"""Keeps waiting pods to the nodes that reach their volumes, and marks the gangs whose volumes are in doubt."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import msgspec

from clusters.kube.manifests import field_at
from clusters.kube.resources import Manifest
from clusters.scheduler.state import Gang, Member

if TYPE_CHECKING:
    from clusters.workloads.snapshot import BoundClaim

CLAIMING = ("persistentVolumeClaim", "ephemeral", "volumeClaim", "volumeClaimName")
UNCHECKED_VOLUME = "where a volume can be attached"


def claim_names(spec: Manifest) -> tuple[str, ...]:
    """A claim that is made together with the pod has an empty name."""
    return tuple(
        str(field_at(volume, ("persistentVolumeClaim", "claimName")) or volume.get("volumeClaimName") or "")
        for volume in spec.get("volumes") or ()
        if not volume.keys().isdisjoint(CLAIMING)
    )


def near_their_volumes(
    gangs: Sequence[Gang], pods: Iterable[Manifest], bound: Mapping[tuple[str, str], "BoundClaim"]
) -> tuple[Gang, ...]:
    """A gang is unchecked unless each of its claims is bound, and free for it to use."""

    @cache
    def users() -> Counter[tuple[str, str]]:
        present = ((pod["metadata"]["namespace"], claim_names(pod["spec"])) for pod in pods)
        future = ((gang.namespace, one.claims) for gang in gangs for one in gang.members if not one.uid)
        return Counter((namespace, name) for namespace, names in (*present, *future) for name in set(names))

    def is_usable(claim: tuple[str, str]) -> bool:
        # A volume that attaches to one node would leave a second pod unable to start.
        return claim in bound and (bound[claim].is_shared or users()[claim] <= 1)

    def narrowed(member: Member, namespace: str) -> Member:
        ask = member.ask
        for name in member.claims:
            ask = ask.within(bound[namespace, name].node_terms)
        return msgspec.structs.replace(member, ask=ask)

    def checked(gang: Gang) -> Gang:
        if not (names := {name for member in gang.members for name in member.claims}):
            return gang
        if not all(is_usable((gang.namespace, name)) for name in names):
            return replace(gang, unchecked=gang.unchecked or UNCHECKED_VOLUME)
        return replace(gang, members=tuple(narrowed(member, gang.namespace) for member in gang.members))

    return tuple(map(checked, gangs))
