"""A recorded installation: `load` unpacks it, and run as a program this starts the portal on it and prints JSON."""

import json
import os
import shlex
import shutil
import sqlite3
import sys
from contextlib import closing, redirect_stdout
from datetime import datetime
from pathlib import Path

import psycopg
import pytest
import time_machine

from tests.support.documented import shell
from tests.support.fence import fence_in

PASSWORD, TOKEN = "password-from-before-the-upgrade", "token-from-before-the-upgrade"
MEMBER, MEMBER_PASSWORD = "ada", "another-old-password"
NAMESPACE = "before-upgrade"
# The portal must never show or send the like of these. They stand for credentials.
SECRETS = {name: f"made-up-{name}-secret" for name in ("cluster", "prometheus", "channel", "registry", "storage")}
KEYS = ("secret.key", "encryption.key")


def load(recording, data_dir, database_url, edit=str):
    """Fills a data folder, and the PostgreSQL database if one is named. `edit` may change the dump's text."""
    data_dir.mkdir()
    for name in KEYS:
        shutil.copy(recording / name, data_dir)
    if database_url:
        with psycopg.connect(database_url) as database:
            database.execute(edit((recording / "postgres.sql").read_text()))
    else:
        with closing(sqlite3.connect(data_dir / "portal.sqlite3")) as database:
            database.executescript(edit((recording / "sqlite.sql").read_text()))


def run(data_dir, database_url, *steps):
    """In one new process. Each step is a function below, with its arguments. Returns what each gave."""
    file = data_dir.with_suffix(".steps.json")
    file.write_text(json.dumps(steps, default=str))
    command = shlex.join(["python", "-m", __spec__.name, str(file)])
    return json.loads(shell(command, data_dir.parent, DATA_DIR=data_dir, DATABASE_URL=database_url))


def start(*arguments):
    """`gpuportal setup`, which every way of running the portal begins with."""
    from portal.cli.manage import setup

    with redirect_stdout(sys.stderr):
        setup.main(["--data", os.environ["GPUPORTAL_DATA_DIR"], *arguments], standalone_mode=False)


def call(method, path, body=None, **options):
    from rest_framework.test import APIClient

    client = APIClient(HTTP_AUTHORIZATION=f"Bearer {TOKEN}", HTTP_HOST="localhost")
    reply = getattr(client, method)(f"/api/v1/{path}", body, **options or {"format": "json"})
    assert reply.status_code in (200, 201, 202, 204), (path, reply.status_code, reply.content)
    return reply.json() if reply.content else None


def read(now, paths):
    """With the clock stopped and no cluster in reach, so only what is stored is shown. It saves nothing."""
    from django.db import transaction

    with pytest.MonkeyPatch.context() as patch, time_machine.travel(datetime.fromisoformat(now), tick=False):
        fence_in(patch, os.environ["GPUPORTAL_DATABASE_URL"])
        with transaction.atomic():
            replies = {path: call("get", path) for path in paths}
            transaction.set_rollback(True)
    return replies


def secrets():
    """Those that no reply shows."""
    from actions.notifications.models import Channel
    from clusters.connections.models import Cluster
    from core.accounts.models import Workspace
    from core.db.encryption import decrypt

    urls = [decrypt(channel.encrypted_url) for channel in Channel.objects.all()]
    return json.dumps(
        [Cluster.objects.get(name="east").read_credentials(), urls, Workspace.objects.get().checkpoint_storage]
    )


def stored_steps():
    """How many steps were read back for each kind of action on nodes, those that undo it included."""
    from actions.models import Action
    from actions.steps.base import from_json

    actions = Action.objects.exclude(kind="stop")
    return {action.kind: len(from_json([*action.steps, *action.undo_steps])) for action in actions}


def sign_in(username, password, *pages):
    """The status of each page afterwards."""
    from django.test import Client
    from django.urls import reverse

    browser = Client(HTTP_HOST="localhost")
    browser.post(reverse("sign-in"), {"username": username, "password": password})
    return {page: browser.get(page).status_code for page in pages}


def work(cluster_name, *stages):
    """What the worker would do: `run_pass` or `execute`. Returns the passes' errors."""
    from clusters.connections.models import Cluster
    from tests.support.work import Pipeline

    pipeline = Pipeline(Cluster.objects.get(name=cluster_name))
    return [error for stage in stages if (done := getattr(pipeline, stage)()) for error in done.errors]


if __name__ == "__main__":
    print(json.dumps([globals()[step](*rest) for step, *rest in json.loads(Path(sys.argv[1]).read_text())]))  # noqa: T201
