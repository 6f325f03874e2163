"""What a draft would change, and the running workloads that would not pass it if they were created again."""

from dataclasses import dataclass, field, replace

from django.utils import timezone

from actions.admission.loading import rules_for
from actions.admission.rules import Rules
from actions.admission.services import enforcement_warnings
from actions.admission.subject import Classes
from actions.admission.violations import check_running
from clusters.connections.models import Cluster
from clusters.workloads.models import kind_title
from clusters.workloads.services import observe
from core.accounts.actor import Actor
from core.errors import Unreachable
from core.ui.line_diff import Diff, compare
from policies.config.engine import ConfigStep, Version
from policies.config.services import Draft

UNSAVED_ID = 0


@dataclass(frozen=True)
class Failing:
    cluster: str
    namespace: str
    kind: str
    name: str
    reasons: list[str]


@dataclass
class Preview:
    diff: Diff
    warnings: list[str]
    would_not_pass: list[Failing] = field(default_factory=list)
    # Those whose workloads could not all be read, so that an empty list proves nothing.
    unchecked_clusters: list[str] = field(default_factory=list)


def preview(actor: Actor, draft: Draft) -> Preview:
    unenforced = enforcement_warnings(actor) if draft.text else []
    result = Preview(compare(draft.policy.text, draft.text), [*map(str, draft.warnings), *unenforced])
    for cluster in Cluster.objects.all():
        try:
            snapshot = observe(cluster)
        except Unreachable:
            result.unchecked_clusters.append(cluster.name)
            continue
        if snapshot.unread:
            result.unchecked_clusters.append(cluster.name)
        rules = _with_draft(rules_for(cluster, Classes()), draft)
        # Only platform admins draft the global policy, so a workspace role sees no namespace but its own.
        scope = draft.slot.workspace
        inside = (
            one for one in snapshot.workloads if not scope or rules.workspaces.get(one.ref.namespace) == scope.name
        )
        for workload, _, ruling in check_running(replace(snapshot, workloads=tuple(inside)), rules):
            if reasons := [refusal.message for refusal in ruling.refusals]:
                ref = workload.ref
                kind = kind_title(ref.resource.api_version, ref.resource.kind)
                result.would_not_pass.append(Failing(cluster.name, ref.namespace, kind, ref.name, reasons))
    return result


def _with_draft(rules: Rules, draft: Draft) -> Rules:
    """Put the draft among the rules. The other type's policies are left out: the draft does not affect them."""
    key = (str(draft.slot.workspace or ""), draft.slot.workload_type)

    def drafted(step: ConfigStep) -> ConfigStep:
        in_force = {other: one for other, one in step.in_force.items() if other[1] == key[1]}
        in_force[key] = Version(UNSAVED_ID, draft.data, timezone.now())
        return ConfigStep(in_force, {}, step.may_tighten, step.exempt_namespaces)

    return replace(rules, steps=tuple(drafted(step) for step in rules.steps if isinstance(step, ConfigStep)))
