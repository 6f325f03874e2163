"""Gives each workload of a snapshot its policy and tag."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.objects import ODD_OBJECT
from clusters.workloads.snapshot import Snapshot
from policies.rules.attaching import ODD_TEMPLATE, Catalog, Verdict, decide
from policies.rules.catalog import load_catalog
from policies.rules.config_maps import read_config_maps
from policies.rules.environment import ConfigMaps, referenced_config_maps
from policies.rules.families import Family, families_of
from policies.rules.matcher import Match, match
from policies.rules.models import Choice
from policies.rules.shortlist import Shortlist


def attach_policies(cluster: Cluster, snapshot: Snapshot) -> Snapshot:
    """This annotator sets each workload's policy and tag."""
    judged = judge(cluster, families_of(snapshot), load_catalog(cluster), explained=False)
    return replace(snapshot, workloads=tuple(verdict.mark(family.workload) for family, verdict in judged))


def judge(
    cluster: Cluster, families: list[Family], catalog: Catalog, *, explained: bool = True
) -> list[tuple[Family, Verdict]]:
    """Decide each workload's policy. Without `explained`, the results omit rules that clearly do not match."""
    choices = Choice.objects.filter(workload__cluster=cluster)
    if not catalog.trusts_users:
        choices = choices.filter(by_platform_admin=True)
    rows = choices.values_list("workload__uid", "built_in", "gpu_policy__name")
    chosen = {uid: built_in or name or "" for uid, built_in, name in rows}
    return verdicts(
        families, catalog, chosen, lambda wanted: read_config_maps(kube_for(cluster), wanted), explained=explained
    )


def verdicts(
    families: list[Family],
    catalog: Catalog,
    chosen: Mapping[str, str],
    read: Callable[[set[tuple[str, str]]], Mapping[str, ConfigMaps]],
    *,
    explained: bool = False,
) -> list[tuple[Family, Verdict]]:
    shortlist = Shortlist(catalog.rules)

    def verdict_on(family: Family, config_maps: ConfigMaps) -> Verdict:
        workload, choice = family.workload, chosen.get(family.workload.uid, "")
        try:
            pods = family.judged
            rules = shortlist.for_pods(pods) if family.pods and not explained else catalog.rules
            results = [match(rule, pods, config_maps) for rule in rules]
            return decide(workload, catalog, results, choice, family.annotated_policies)
        except ODD_OBJECT:
            return replace(decide(workload, catalog, (), choice, ()), doubt=ODD_TEMPLATE)

    # A first round without ConfigMaps shows which workloads need theirs.
    judged = {family.workload.uid: (family, verdict_on(family, {})) for family in families}
    unsure = [family for family, verdict in judged.values() if any(r.match == Match.UNKNOWN for r in verdict.results)]
    if wanted := {(family.workload.ref.namespace, name) for family in unsure for name in _config_maps_of(family)}:
        found = read(wanted)
        for family in unsure:
            judged[family.workload.uid] = family, verdict_on(family, found.get(family.workload.ref.namespace, {}))
    return list(judged.values())


def _config_maps_of(family: Family) -> set[str]:
    try:
        return {name for pod in family.judged for name in referenced_config_maps(pod.get("spec") or {})}
    except ODD_OBJECT:
        return set()
