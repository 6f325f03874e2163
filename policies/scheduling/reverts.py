"""Undoes what the audit log records about a scheduling policy."""

from clusters.connections.models import Cluster
from core.accounts.actor import Actor
from core.audit.audited_edits import State, reverting
from core.audit.models import Entry
from core.errors import Conflict
from policies.scheduling import applying, records, services
from policies.scheduling.models import SchedulingPolicy


@reverting()
def revert_policy(actor: Actor, entry: Entry) -> None:
    policy = SchedulingPolicy.objects.filter(uuid=entry.object_uuid).first()
    before: State = entry.before or {}
    after: State = entry.after or {}
    if policy and "enabled" in after and policy.enabled == after["enabled"]:
        _switch_back(actor, policy, before, after)
    elif (records.state(policy) if policy else {}) != after:
        raise Conflict(f"{entry.object_name} has changed since.")
    elif policy is None:
        services.create_policy(actor, uuid=entry.object_uuid, note="Restored from the audit log.", **_fields(before))
    elif before:
        note = "Reverted from the audit log."
        services.update_policy(actor, policy, version=policy.version, note=note, **_fields(before))
    else:
        services.delete_policy(actor, policy)


def _switch_back(actor: Actor, policy: SchedulingPolicy, before: State, after: State) -> None:
    # Write only to the entry's ConfigMap, and only if it still contains what the entry recorded.
    seen = applying.fingerprint_of(after["config_map"], after["live"])
    if not policy.enabled:
        applying.enable_policy(actor, policy, confirm=True, fingerprint=seen)
    elif "replaced" not in before:
        applying.disable_policy(actor, policy)
    elif replaced := SchedulingPolicy.objects.filter(
        uuid=before["replaced"], version=before["replaced_version"]
    ).first():
        applying.enable_policy(actor, replaced, confirm=True, version=replaced.version, fingerprint=seen)
    else:
        raise Conflict(f"The policy that {policy} replaced has been edited or deleted since.")


def _fields(state: State) -> State:
    cluster = Cluster.objects.filter(name=state["cluster"]).first()
    if cluster is None:
        raise Conflict(f"The cluster {state['cluster']} is no longer connected.")
    return state | {"cluster": cluster}
