"""429 from a server of our own, since a real API server cannot be made to throttle one chosen request."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from clusters.kube import client as kube_module
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import NODE
from core.errors import Unreachable


@pytest.fixture
def server(kubeconfig, monkeypatch):
    """Answers 429 once for each value in `retry_after`, and then 200."""
    state = SimpleNamespace(retry_after=[], refusal={}, bodies=[], pauses=[])
    monkeypatch.setattr(kube_module, "time", SimpleNamespace(sleep=state.pauses.append))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            state.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            is_refused = bool(state.retry_after)
            self.send_response(429 if is_refused else 200)
            if is_refused and (pause := state.retry_after.pop(0)):
                self.send_header("Retry-After", pause)
            self.end_headers()
            self.wfile.write(json.dumps(state.refusal if is_refused else {"kind": "Node"}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{http.server_port}"
        state.kube = KubeClient.from_document(json.loads(kubeconfig(cluster={"server": address})))
        yield state
        http.shutdown()


def test_a_throttled_request_is_sent_again_after_the_pause_asked_for(server):
    server.retry_after = ["1", "3"]
    assert server.kube.create(NODE, {}) == {"kind": "Node"}
    assert server.pauses == [1, 3]
    assert server.bodies == [server.bodies[0]] * 3


@pytest.mark.parametrize(
    ("retry_after", "pauses"), [(["1"] * 9, [1, 1, 1]), (["60"], []), ([""], []), (["-1"], []), (["soon"], [])]
)
def test_a_worker_does_not_wait_long_for_a_server_that_throttles(server, retry_after, pauses):
    server.retry_after = list(retry_after)
    with pytest.raises(ApiError, match="429"):
        server.kube.create(NODE, {})
    assert server.pauses == pauses


def test_a_disruption_budgets_refusal_is_not_asked_again(server):
    server.retry_after, server.refusal = ["1"], {"details": {"causes": [{"reason": "DisruptionBudget"}]}}
    with pytest.raises(ApiError, match="429"):
        server.kube.evict("pod", "team", "uid")
    assert len(server.bodies) == 1


def test_a_token_that_cannot_be_renewed_is_an_outage_and_is_not_quoted(server):
    def renew(configuration):
        raise RuntimeError("hush")

    server.kube.configuration.refresh_api_key_hook = renew
    with pytest.raises(Unreachable, match=r"could not be renewed: RuntimeError$"):
        server.kube.create(NODE, {})
