"""The commands of docs/operate/backup.md, as they are written there."""

import json
import re
import shlex
import shutil
import time
from io import StringIO
from uuid import uuid4

import pytest
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command

from core.account_services import create_workspace
from core.accounts.actor import Actor
from core.audit.models import Entry
from core.options.models import Options
from tests.support import cannot_have
from tests.support.documented import commands, shell


class Installation:
    def __init__(self, folder, data, database_url=""):
        folder.mkdir(exist_ok=True)
        self.folder, self.settings = folder, {"DATA_DIR": data, "DATABASE_URL": database_url}

    def follow(self, heading):
        [script] = commands("operate/backup.md", heading)
        return shell(script, self.folder, **self.settings)

    def do(self, *steps):
        script = shlex.join(["python", "-m", "tests.portal.backup.installation", json.dumps(steps, default=str)])
        return json.loads(shell(script, self.folder, **self.settings))


def assert_same(replies, expected):
    assert replies.keys() == expected.keys()
    differing = {path: (replies[path], expected[path]) for path in expected if replies[path] != expected[path]}
    assert not differing, json.dumps(differing)


def test_restored_or_moved_it_gives_the_same_replies_and_reverts_an_earlier_stop(
    work, sandbox_cluster, sandbox_metrics, postgres, tmp_path
):
    """One chain, since each process takes seconds to start: SQLite, its restored copy, PostgreSQL, and its copy."""
    if not all(map(shutil.which, ["sqlite3", "pg_dump", "pg_restore"])):
        cannot_have("Needs sqlite3, pg_dump and pg_restore on PATH.")

    def empty_database():
        name = f"backup_{uuid4().hex}"
        postgres.execute(f"CREATE DATABASE {name}")
        return postgres.url(name)

    names = {"copied": 1, "moved": 2, "restored": 3}
    for name, replicas in names.items():
        work.start(name, replicas=replicas)
    now = time.time() + 600
    original = Installation(tmp_path / "first", tmp_path / "original")
    _, expected = original.do(["fill", sandbox_cluster.kubeconfig, sandbox_metrics.url, *names], ["read", now])
    assert [work.replicas(name) for name in names] == [0, 0, 0]
    assert sum(status == 200 for status, _ in expected.values()) > 60
    assert re.search(r":\d\d\.\d{3}(?!000)\d{3}Z", json.dumps(expected)), "The replies should show microseconds."

    original.follow("Back up SQLite")
    copied = Installation(original.folder, tmp_path / "copied")
    copied.follow("Restore SQLite")
    replies, reverted = copied.do(["read", now], ["revert", "copied"])
    assert_same(replies, expected)
    assert (reverted["state"], work.replicas("copied")) == ("reverted", 1)

    moved = Installation(tmp_path / "second", tmp_path / "original", empty_database())
    moved.follow("Move from SQLite to PostgreSQL")
    moved.follow("Back up PostgreSQL")
    replies, reverted = moved.do(["read", now], ["revert", "moved"])
    assert_same(replies, expected)
    assert (reverted["state"], work.replicas("moved")) == ("reverted", 2)

    restored = Installation(moved.folder, tmp_path / "restored", empty_database())
    restored.follow("Restore PostgreSQL")
    assert_same(*restored.do(["read", now]), expected)
    restored.follow("After a restore")
    [reverted] = restored.do(["revert", "restored"])
    assert (reverted["state"], reverted["paused"], work.replicas("restored")) == ("reverted", True, 3)
    assert "database.restored" in reverted["events"]


def test_marking_a_restore_pauses_automation_and_ends_sessions(people, client_as):
    with pytest.raises(CommandError, match="no backup was restored"):
        call_command("mark_restored")
    create_workspace(Actor.system(), name="speech")
    client_as(people.admin)

    call_command("mark_restored", stdout=StringIO())

    assert Options.current().automation_paused
    assert not Session.objects.exists()
    assert [entry.event for entry in Entry.objects.all()[:2]] == ["settings.updated", "database.restored"]


def test_loading_never_overwrites_an_audit_log(db, tmp_path):
    create_workspace(Actor.system(), name="speech")
    dump = tmp_path / "portal.jsonl"
    call_command("dumpdata", "audit", format="jsonl", output=dump, verbosity=0)
    dump.write_text(dump.read_text().replace("speech", "other"))

    with pytest.raises(CommandError, match="would overwrite its audit log"):
        call_command("loaddata", dump)
    assert Entry.objects.get().object_name == "speech"
