"""The first release is upgraded while some of its writes to a cluster are unfinished."""

import json
import shlex
from uuid import uuid4

import pytest

from tests.policies.scheduling.support import LiveMap
from tests.portal.upgrade.installation import load, run
from tests.portal.upgrade.test_upgrade import RECORDING
from tests.support.documented import shell

SWEEP = """
import json
from clusters.writes.models import PendingWrite
from clusters.writes.tasks import sweep
from core.audit.models import Entry
before, last = PendingWrite.objects.count(), Entry.objects.latest("pk").pk
sweep()
entries = Entry.objects.filter(pk__gt=last).order_by("event").values_list("event", "actor", "token_name")
print(json.dumps([before, PendingWrite.objects.count(), list(entries)]))
"""


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_each_is_recorded_or_dropped_by_the_sweep(database, request, sandbox_cluster, portal_account, tmp_path):
    url, schema, data_dir = "", "", tmp_path / "data"
    if database == "postgres":
        server, name = request.getfixturevalue("postgres"), f"upgrade_{uuid4().hex}"
        server.execute(f"CREATE DATABASE {name}")
        url, schema = server.url(name), "public."
    texts = {"found": "earlier", "text": LiveMap(sandbox_cluster.kube).text, "original": None}
    stored = {"intent": {"verb": "disabled", "changes": {}, "note": "", **texts}, "actor": ["ada", "token", "laptop"]}
    long_ago = "'2020-01-01 00:00:00'"
    unfinished = f"""
        UPDATE {schema}scheduling_target
        SET intent = '{json.dumps(stored)}', intent_policy_id = policy_id, lease_until = {long_ago};
    """
    # A creation that did not arrive, and two tries of a deletion that did.
    for verb, after in [("created", """'{"spec": {"mode": "Approve"}}'"""), ("deleted", "NULL"), ("deleted", "NULL")]:
        unfinished += f"""
            INSERT INTO {schema}gpu_write (name, verb, summary, "after", begun_at, cluster_id)
            SELECT 'gone', '{verb}', 'It was {verb}.', {after}, {long_ago}, cluster_id FROM {schema}scheduling_target;
        """
    load(RECORDING, data_dir, url, lambda dump: dump + unfinished)
    run(data_dir, url, ["start", "--kubeconfig", portal_account.kubeconfig])

    command = shlex.join(["python", "-m", "django", "shell", "--settings=portal.settings", "-v0", "-c", SWEEP])
    entries = [["gpu-policy-resource.deleted", "portal", ""], ["scheduling-policy.disabled", "ada", "laptop"]]
    assert json.loads(shell(command, tmp_path, DATA_DIR=data_dir, DATABASE_URL=url)) == [3, 0, entries]
