"""Why one workload is under its policy, from the cluster as it is now."""

from dataclasses import dataclass

from clusters.connections.models import Cluster
from clusters.workloads.attachments import ORIGIN_LABELS, policy_label
from clusters.workloads.models import Workload
from clusters.workloads.services import observe
from clusters.workloads.snapshot import Attachment
from core.accounts.actor import Actor
from core.errors import Conflict, Unreachable
from policies.rules.annotator import judge
from policies.rules.catalog import load_catalog
from policies.rules.explaining import Told, explain_rule
from policies.rules.families import Family, families_of


@dataclass(frozen=True)
class Explanation:
    policy: Attachment
    tags: tuple[str, ...]
    reason: str
    doubt: str
    rules: list[Told]

    @property
    def title(self) -> str:
        return f"{policy_label(self.policy.name)} · {ORIGIN_LABELS[self.policy.source]}"


def explain(actor: Actor, workload: Workload) -> Explanation:
    own = [
        one for one in read_families(actor, workload.cluster, workload.namespace) if one.workload.uid == workload.uid
    ]
    if not own:
        raise Conflict(f"{workload} has finished or been deleted.")
    [(family, verdict)] = judge(workload.cluster, own, load_catalog(workload.cluster))
    told = [explain_rule(family, verdict, result) for result in verdict.results]
    shown = [one for one in told if actor.reads_everything or one.is_related]
    tags = verdict.mark(family.workload).tags
    return Explanation(verdict.policy, tags, verdict.reason, verdict.doubt, shown)


def read_families(actor: Actor, cluster: Cluster, namespace: str) -> list[Family]:
    try:
        return families_of(observe(cluster, namespace))
    except Unreachable:
        if actor.reads_everything:
            raise
        # The cause may name the cluster's address or the portal's account.
        raise Unreachable("The cluster could not be read.") from None
