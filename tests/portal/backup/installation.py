"""Acts on the installation that the environment names, in a process of its own. Prints what it saw as JSON."""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path

import django
import time_machine

TOKEN = "token-from-before-the-backup"
AWKWARD = "Zażółć 🙂 'quoted' \\ \u2028 \x1b"


def fill(kubeconfig, prometheus_url, *names):
    """One of everything, and real stops of the named workloads."""
    from django.core.management import call_command
    from django.db import transaction

    from clusters.connections.models import Cluster, Connection
    from clusters.connections.services import create_cluster
    from core import account_services
    from core.account_services.identities import sign_in_user
    from core.accounts.actor import Actor
    from core.accounts.oidc import Person
    from tests.portal.routes import plant
    from tests.support.work import Pipeline

    call_command("migrate", verbosity=0)
    actor = Actor.system()
    admin = account_services.create_user(actor, username="admin", role="platform_admin")
    account_services.create_token(actor, user=admin, name=AWKWARD, secret=TOKEN)
    # Pasted, so that reaching the cluster takes the encryption key.
    pasted = {"kubeconfig": Path(kubeconfig).read_text(), "prometheus_url": prometheus_url}
    pipeline = Pipeline(create_cluster(actor, name="default", **pasted))
    pipeline.strategy()
    pipeline.run_pass()
    for name in names:
        pipeline.approve(name)
    pipeline.execute()
    with transaction.atomic():
        plant("research", Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path="/absent"))
    sign_in_user(Person("https://id.example.com", "1", "ada", "", ["research"]))


def api():
    from rest_framework.test import APIClient

    return APIClient(HTTP_AUTHORIZATION=f"Bearer {TOKEN}", HTTP_HOST="localhost")


def read(now):
    """Every list, and every object in one. What reading writes is taken back."""
    from django.db import transaction

    from tests.portal.routes import all_routes

    keys = {route.key for route in all_routes() if route.is_api} - {"api/v1/schema", "api/v1/docs"}
    client, replies = api(), {}

    def get(path):
        reply = client.get(path)
        body = reply.json() if reply.get("Content-Type") == "application/json" else reply.getvalue().decode()
        replies[path] = [reply.status_code, body]
        return body if isinstance(body, dict) else {}

    with time_machine.travel(datetime.fromtimestamp(float(now), UTC), tick=False), transaction.atomic():
        for key in sorted(key for key in keys if "<" not in key):
            for row in get(f"/{key}/").get("results", []):
                for field in ("uuid", "name"):
                    if f"{key}/<{field}>" in keys:
                        get(f"/{key}/{row[field]}/")
        transaction.set_rollback(True)
    return replies


def revert(name):
    from clusters.connections.models import Cluster
    from core.options.models import Options
    from tests.support.work import Pipeline

    client, pipeline = api(), Pipeline(Cluster.objects.get(name="default"))
    entries = client.get("/api/v1/audit/", {"event": "action.done"}).json()["results"]
    [entry] = [entry for entry in entries if entry["object_uuid"] == str(pipeline.action(name).uuid)]
    reply = client.post(f"/api/v1/audit/{entry['uuid']}/revert/")
    assert reply.status_code == 200, reply.content
    pipeline.execute()
    events = [entry["event"] for entry in client.get("/api/v1/audit/").json()["results"]]
    return {"state": pipeline.action(name).state, "paused": Options.current().automation_paused, "events": events}


if __name__ == "__main__":
    django.setup()
    steps = {"fill": fill, "read": read, "revert": revert}
    print(json.dumps([steps[step](*arguments) for step, *arguments in json.loads(sys.argv[1])]))  # noqa: T201
