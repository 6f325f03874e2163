"""Narrows where pods may go to where their volumes can be attached. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice, product

from clusters.kube.manifests import controller_of, field_at, key_of
from clusters.kube.resources import POD, POD_GROUP, Manifest
from clusters.objects import group_key
from clusters.placement.demands import Demand
from clusters.placement.fit import MOST_TERMS, Ask
from clusters.workloads.snapshot import Snapshot

HOSTNAME = "kubernetes.io/hostname"

Claim = tuple[str, str]
# By a claim's namespace and name: the node terms of its volume, of which one must match. Without any, it goes anywhere.
VolumeTerms = Mapping[Claim, tuple[Manifest, ...]]


def claims_of(pod: Manifest) -> list[Claim]:
    namespace, name = key_of(pod)
    return [
        (namespace, field_at(volume, ("persistentVolumeClaim", "claimName")) or f"{name}-{volume.get('name')}")
        for volume in pod["spec"].get("volumes") or ()
        if "persistentVolumeClaim" in volume or "ephemeral" in volume
    ]


def with_volumes(ask: Ask, claims: Iterable[Claim], volumes: VolumeTerms) -> Ask:
    for claim in claims:
        if (terms := volumes.get(claim)) is None:
            return replace(ask, unchecked_rule=f"the volume claim {claim[1]}")
        ask = ask.within(terms)
    return ask


def local_claims(volumes: VolumeTerms) -> dict[str, list[str]]:
    """The claims by the node that their volume is tied to. Each local disk driver has its own label for that."""
    found = defaultdict(list)
    for claim, terms in sorted(volumes.items()):
        rules = (rule for term in terms for rules in term.values() for rule in rules or ())
        for name in {name for rule in rules if rule.get("operator") == "In" for name in rule.get("values") or ()}:
            found[name].append("/".join(claim))
    return found


def demands_with_volumes(snapshot: Snapshot, volumes: VolumeTerms) -> dict[str, Demand]:
    """By UID, the waiting work that has volumes."""
    claims = _waiting_claims(snapshot)
    wanted = {claim for own in claims.values() for claim in own}
    lenient = {claim: _or_unlabelled(volumes[claim]) for claim in wanted if claim in volumes}
    return {
        demand.uid: replace(demand, asks=tuple(with_volumes(ask, own, lenient) for ask in demand.asks))
        for demand in snapshot.capacity.demands
        if (own := claims.get(demand.uid))
    }


def _waiting_claims(snapshot: Snapshot) -> dict[str, list[Claim]]:
    """The claims by each UID that a demand may have. A PodGroup gets those that all of its waiting pods share."""
    claims, members = {}, defaultdict(list)
    for pod in snapshot.objects[POD]:
        if not field_at(pod, ("spec", "nodeName")):
            claims[pod["metadata"]["uid"]] = claims_of(pod)
            members[group_key(pod)].append(set(claims[pod["metadata"]["uid"]]))
    for group in snapshot.objects[POD_GROUP]:
        if own := members.get(key_of(group)):
            for named in filter(None, (group["metadata"], controller_of(group))):
                claims[named["uid"]] = sorted(set.intersection(*own))
    return claims


def _or_unlabelled(terms: tuple[Manifest, ...]) -> tuple[Manifest, ...]:
    """A node that does not exist yet may have no fixed zone, and Karpenter then picks the volume's zone."""

    def choices(rule: Manifest) -> list[Manifest]:
        return [rule] if rule.get("key") == HOSTNAME else [rule, {"key": rule.get("key"), "operator": "DoesNotExist"}]

    return tuple(
        term | {"matchExpressions": list(rules)}
        for term in terms
        for rules in islice(product(*map(choices, term.get("matchExpressions") or ())), MOST_TERMS)
    )
