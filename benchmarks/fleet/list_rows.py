"""Fills PostgreSQL for the lists: one of everything as the tests plant it, multiplied with SQL."""

from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone

from actions.admission.models import Violation
from actions.models import Action
from actions.notifications.models import Channel, Delivery
from actions.replay.models import Replay
from actions.store.evidence import MOST_POINTS
from clusters.connections.models import Cluster, Connection, Pass
from clusters.nodes.models import Node, NodeGroup
from clusters.workloads.models import Workload
from core.accounts.models import GroupMapping, Membership, Namespace, Project, Token, User, Workspace
from core.audit.models import Entry
from policies.gpu.models import GpuPolicy
from policies.rules.models import PolicyRule
from policies.scheduling.models import SchedulingPolicy
from queues.jobs.models import Job
from queues.models import Queue
from recycling.models import Strategy
from tests.portal.routes import plant

FEW = 100
OWN = "research"
# In SQL, `n` is a row's number and `model` the row that it copies. One workspace has the first 100, so that its
# admin's pages are as full at either size, and a tenth of the rest.
TEAM = f"CASE WHEN n <= {FEW} OR n % 10 = 0 THEN '{OWN}' ELSE 'team-' || 3 + n % 97 END"
NAME = "'run-' || left(md5(n::text), 8) || '-' || n"
AT = "now() - (1000000 - n) * interval '30 seconds'"


@transaction.atomic
def plant_models():
    cluster = Cluster.objects.create(name="fleet", connection=Connection.FILE, kubeconfig_path="/absent")
    planted, now = plant(OWN, cluster), timezone.now()
    points = [
        {"at": (now - timedelta(minutes=10 * back)).isoformat(), "compute": back % 47 / 10, "memory": back % 31 / 10}
        for back in range(MOST_POINTS, 0, -1)
    ]
    Action.objects.update(evidence=planted["pending"].evidence | {"usage": points})
    cards = [{"kind": "whole", "width": 1, "parts": [{"profile": "", "start": 0, "size": 1, "user": 0}]}] * 8
    Node.objects.update(gpus=8, picture=planted["node"].picture | {"cards": cards})
    User.objects.create(username="admin", role="platform_admin", password="!")


def sizes(workloads):
    """Each model, how many a fleet has, and how its rows differ."""

    def some(many):
        return FEW if workloads == FEW else max(FEW, many * workloads // 10_000)

    def uuid_of(model, count):
        # The first 100 rows name one each, so that a list of the rules that match them has a full page too.
        number = f"CASE WHEN n <= {FEW} THEN n ELSE 3 + n / 7 % {count - 2} END"
        return f"md5('{model._meta.db_table}' || {number})::uuid"

    def one_of(*values):
        return f"(ARRAY{list(values)})[1 + n % {len(values)}]"

    team, policies = "'team-' || n", some(200)
    work = {"uid": NAME, "name": NAME, "namespace": TEAM, "queue": f"'team-' || 2 + n % {policies - 1}"}
    workload = {"workload_id": f"1 + n % {workloads}", "gpus": "1 + n % 8"}
    manifest = f"jsonb_set(model.manifest, '{{metadata,name}}', to_jsonb({team}))"
    reach = f"jsonb_build_array(CASE WHEN n % 10 = 0 THEN '{OWN}' ELSE {team} END)"
    state = f"""CASE WHEN n <= {FEW} OR n % 23 = 0 THEN 'pending' WHEN n % 23 = 1 THEN 'recommended'
        ELSE {one_of("done", "withdrawn", "reverted", "withdrawn", "rejected", "done", "withdrawn")} END"""
    yield Workspace, FEW, {"name": team}
    yield Namespace, FEW, {"name": team, "workspace_id": "n", "project_id": "NULL"}
    yield Project, some(300), {"name": team, "workspace_id": f"1 + n % {FEW}"}
    yield User, some(1000), {"username": NAME}
    yield Membership, some(1000), {"user_id": "n", "workspace_id": f"1 + n % {FEW}"}
    yield Token, some(1000), {"secret_hash": NAME, "name": NAME, "user_id": f"1 + n % {some(1000)}"}
    yield GroupMapping, policies, {"group": team}
    yield Channel, FEW, {"name": team, "workspace_id": "n"}
    yield Delivery, workloads, {"created_at": AT, "channel_id": f"CASE WHEN n <= {FEW} THEN 1 ELSE 1 + n % {FEW} END"}
    yield Pass, workloads, {"queued_at": AT, "state": "'done'"}
    yield Replay, some(1000), {"policy_name": team, "created_at": AT}
    yield Queue, policies, {"name": team, "uid": team}
    yield GpuPolicy, policies, {"name": team, "manifest": f"jsonb_set({manifest}, '{{spec,namespaces}}', {reach})"}
    yield PolicyRule, policies, {"name": team, "precedence": "100 * n"}
    yield SchedulingPolicy, policies, {"name": team}
    scope = f"CASE WHEN n <= {FEW} THEN 'training_job' ELSE 'container_instance' END"
    yield Strategy, policies, {"name": team, "workspace_id": f"1 + n % {FEW}", "scope": scope}
    yield NodeGroup, policies, {"key": team, "name": team}
    yield Node, some(1000), {"uid": NAME, "name": NAME, "group_id": f"1 + n % {policies}"}
    rules = f"jsonb_build_array({uuid_of(PolicyRule, policies)})"
    use = one_of("busy", "idle", "busy", "busy", "unknown", "busy", "busy")
    yield Workload, workloads, work | {"idle_state": use, "matched_rules": rules, "gpus": "n % 9"}
    yield Job, workloads, work | workload | {"status": one_of("running", "pending", "completed"), "created_at": AT}
    yield Violation, workloads, {"name": NAME, "namespace": TEAM, "last_seen_at": AT}
    policy = f"CASE WHEN n % 3 = 0 THEN {uuid_of(Strategy, policies)} ELSE {uuid_of(GpuPolicy, policies)} END"
    action = {"target_uid": NAME, "target_name": NAME, "namespace": TEAM, "policy_uuid": policy, "created_at": AT}
    yield Action, workloads, action | workload | {"state": state, "in_effect": f"({state}) = 'done' AND n % 3 = 0"}
    yield Entry, some(1_000_000), _entries(one_of("proposed", "approved", "done", "reverted", "withdrawn", "snoozed"))


def _entries(verb):
    """Each action has six entries."""
    target = f"{TEAM} || '/run-' || left(md5((n / 6)::text), 8)"
    own = f"'{Workspace.objects.get(name=OWN).uuid}'"
    other = "md5('accounts_workspace' || 3 + n % 97)::uuid"
    return {
        "at": AT,
        "actor": "'user-' || n % 211",
        "object_type": "'action'",
        "event": f"'action.' || {verb}",
        "object_uuid": "md5((n / 6)::text)::uuid",
        "object_name": target,
        "summary": f"'Stopped Deployment ' || {target} || '.'",
        "cluster": "'fleet'",
        "namespace": TEAM,
        "workspace": TEAM,
        "workspace_uuid": f"CASE WHEN {TEAM} = '{OWN}' THEN {own} ELSE {other} END",
    }


def multiply(workloads):
    """Returns how many rows of each kind there are."""
    counts = {}
    with connection.cursor() as cursor:
        cursor.execute("SET maintenance_work_mem = '512MB'")
        for model, count, differences in sizes(workloads):
            table = model._meta.db_table
            own = {"id": "n", "uuid": f"md5('{table}' || n)::uuid"} | differences
            values = {f'"{one.column}"': own.get(one.column, f'model."{one.column}"') for one in model._meta.fields}
            # Building an index afterwards is several times quicker than keeping it up.
            cursor.execute(
                "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = %s AND indexdef NOT LIKE %s",
                [table, "CREATE UNIQUE%"],
            )
            indexes = dict(cursor.fetchall() if count > 10_000 else ())
            for name in indexes:
                cursor.execute(f'DROP INDEX "{name}"')
            cursor.execute(
                f"""INSERT INTO {table} ({", ".join(values)}) SELECT {", ".join(values.values())}
                FROM (SELECT * FROM {table} ORDER BY id LIMIT 1) model,
                generate_series((SELECT max(id) + 1 FROM {table}), {count}) n"""
            )
            cursor.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")
            for definition in indexes.values():
                cursor.execute(definition)
            counts[model] = model.objects.count()
        # As autovacuum would have by now.
        cursor.execute("VACUUM ANALYZE")
    return counts
