"""Runs the real command, in a process of its own, against a portal in this one."""

import json
import os
import secrets
import subprocess
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.utils import timezone

from actions.models import Action
from clusters.connections.models import Cluster, Connection
from core.accounts.authentication import hash_secret
from core.accounts.models import Token
from tests.support.actions import scale_to_zero


class Command:
    def __init__(self, folder):
        self.folder = folder
        self.token_file = folder / "config" / "gpuportal" / "credentials.json"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("GPUPORTAL_")}
        self.env |= {"XDG_CONFIG_HOME": str(folder / "config"), "TZ": "UTC", "PYTHONPATH": os.pathsep.join(sys.path)}

    def start(self, *arguments, env=None, **options):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "portal.cli", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env | (env or {}), **streams | options)

    def finish(self, process, code=0, given=b""):
        try:
            out, err = (data.decode() if data else "" for data in process.communicate(given, timeout=60))
        finally:
            process.kill()
        assert "Traceback" not in err
        assert process.returncode == code, err
        return SimpleNamespace(out=out, err=err)

    def __call__(self, *arguments, code=0, given=b"", **options):
        return self.finish(self.start(*arguments, **options), code, given)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).out)


@pytest.fixture
def signed_out(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def token_of(live_server):
    def make(user, **fields):
        secret = secrets.token_hex()
        Token.objects.create(user=user, name=secret[:4], secret_hash=hash_secret(secret), **fields)
        return secret

    return make


@pytest.fixture
def gpuportal(live_server, tmp_path, people, token_of):
    """As the admin."""
    command = Command(tmp_path)
    command.env |= {"GPUPORTAL_URL": live_server.url, "GPUPORTAL_TOKEN": token_of(people.admin)}
    return command


@pytest.fixture
def plant(db):
    """Stores an action on a cluster that nothing connects to."""
    cluster = Cluster.objects.create(name="apart", connection=Connection.FILE, kubeconfig_path="/absent")

    def make(*names, **fields):
        now = timezone.now()
        shared = {
            **{"cluster": cluster, "state": "pending", "mode": "approve", "namespace": "research", "gpus": 2},
            **{"target_api_version": "apps/v1", "target_kind": "Deployment", "reason": "Idle for 5 h."},
            "steps": scale_to_zero(names[0]),
            **{"policy_type": "recycle-strategy", "policy_uuid": uuid4(), "policy_name": "Idle", "policy_version": 1},
            **{"idle_since": now - timedelta(hours=5), "stop_from": now + timedelta(hours=1)},
        }
        rows = [Action(target_name=name, target_uid=uuid4(), **shared | fields) for name in names]
        return Action.objects.bulk_create(rows)[0]

    return make


@pytest.fixture
def other_server():
    """Not a portal. It gives `reply` to every request, and keeps the requests' headers in `seen`."""
    state = SimpleNamespace(reply=(200, {}, b"<html>Welcome</html>"), seen=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.seen.append(self.headers)
            status, headers, body = state.reply
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield state
        server.shutdown()
