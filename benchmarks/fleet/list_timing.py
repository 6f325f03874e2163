"""The process behind the part `lists`. It asks two databases in turn, so that the machine's load falls on both."""

import json
import statistics
import sys
import time
from unittest.mock import patch

from django.core.management import call_command
from django.db import connections
from django.test import Client

from benchmarks.fleet.process import enter
from benchmarks.fleet.report import progress

ROLES = {"admin": "a platform admin", "research-user": "a workspace admin"}


def fill(workloads):
    """Returns a connection to each size, and the larger in words."""
    from benchmarks.fleet import list_rows
    from core.audit.models import Entry

    few = connections["default"]
    call_command("migrate", verbosity=0)
    list_rows.plant_models()
    list_rows.multiply(list_rows.FEW)
    many, name = few.copy(), few.settings_dict["NAME"]
    many.settings_dict["NAME"] = f"{name}_many"
    with few.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {name}_many TEMPLATE {name}")
    connections["default"] = many
    progress(f"Writing {workloads:,} workloads, and their actions, jobs and audit log")
    counts = list_rows.multiply(workloads)
    return {"few": few, "many": many}, f"{workloads:,} workloads and {counts[Entry]:,} audit entries"


def client_of(username):
    from core.account_services import create_token
    from core.accounts.actor import Actor
    from core.accounts.models import User

    user, secret = User.objects.get(username=username), f"{username}-{time.time_ns()}-for-the-benchmark"
    create_token(Actor.person(user), user=user, name="benchmark", secret=secret)
    client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})
    client.force_login(user)
    return client


def addresses():
    from tests.support.lists import list_routes

    for route in list_routes():
        yield f"/{route.pattern}"
        if "search" in getattr(getattr(route.view, "filterset_class", None), "base_filters", ()):
            yield f"/{route.pattern}?search=nowhere"


def ask(database, client, address):
    """Milliseconds and queries, or None if the list is not for this role."""
    connections["default"], queries = database, []
    with database.execute_wrapper(lambda execute, sql, *rest: queries.append(sql) or execute(sql, *rest)):
        started = time.perf_counter()
        status = client.get(address).status_code
        spent = 1000 * (time.perf_counter() - started)
    if status not in (200, 403):
        raise SystemExit(f"{address} answered with {status}.")
    return (spent, len(queries)) if status == 200 else None


def time_lists(databases, repeats):
    for username, role in ROLES.items():
        progress(f"Timing the lists as {role}")
        clients = {}
        for size, database in databases.items():
            connections["default"] = database
            clients[size] = client_of(username)
        for address in addresses():
            # The first round warms both up.
            _, *rounds = [
                {size: ask(database, clients[size], address) for size, database in databases.items()}
                for _ in range(repeats + 1)
            ]
            if rounds[0]["few"]:
                figures = {"address": address, "role": role, "is_search": "?" in address}
                for size in databases:
                    figures[f"{size}_ms"] = statistics.median(one[size][0] for one in rounds)
                    # Once a minute, a request also notes that its token was used.
                    figures[f"{size}_queries"] = statistics.mode(one[size][1] for one in rounds)
                yield figures


def time_sync(fleet, repeats):
    from clusters.connections.models import Cluster
    from queues import sync

    Cluster.objects.filter(name="fleet").update(kubeconfig_path=fleet.kubeconfig)
    cluster, spent = Cluster.objects.get(name="fleet"), []
    sync.sync([cluster], limit_seconds=60)
    for _ in range(repeats):
        started = time.perf_counter()
        sync.before_listing(cluster)
        spent.append(1000 * (time.perf_counter() - started))
        if error := sync.source_of(cluster).error:
            raise SystemExit(f"The queues were not read: {error}")
    return {"queues": cluster.queues.count(), "sync_ms": spent}


def main():
    fleet, (workloads, repeats) = enter(), map(int, sys.argv[1:])
    databases, size = fill(workloads)
    with patch("queues.sync.before_listing"):
        lists = list(time_lists(databases, repeats))
    print(json.dumps({"size": size, "lists": lists, **time_sync(fleet, repeats)}))


if __name__ == "__main__":
    main()
