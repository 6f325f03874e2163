"""The webhook in this process, called by the sandbox's real API server."""

import json
import ssl
import threading
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import pytest

from clusters.kube import resources
from portal.certificates import write_certificate
from tests.support import wait_until


class Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


class Gate:
    """The test's own thread reads the database for the webhook, so tests need not commit."""

    def __init__(self, cluster, kube):
        from actions.admission.rules_cache import RulesCache

        self.cluster, self.kube, self.cache = cluster, kube, RulesCache()

    def turn(self, mode):
        from actions.admission.services import reconcile

        self.cluster.admission = mode
        self.cluster.save(update_fields=["admission"])
        self.reload()
        reconcile(self.cluster)
        self.cluster.refresh_from_db()

    def reload(self):
        from actions.admission.services import policies_changed

        policies_changed()
        self.cache.refresh()
        for served in self.cache.clusters.values():
            served.watcher.join()
            served.classes()

    def warnings_for(self, manifest):
        """Create it, and return what kubectl would print."""
        plural = f"{manifest['kind'].lower()}s"
        prefix = "apis" if "/" in manifest["apiVersion"] else "api"
        path = f"/{prefix}/{manifest['apiVersion']}/namespaces/{manifest['metadata']['namespace']}/{plural}"
        settings = self.kube.configuration
        headers = {auth["key"]: auth["value"] for auth in settings.auth_settings().values()}
        headers["Content-Type"] = "application/json"
        reply = self.kube.pool.request("POST", settings.host + path, body=json.dumps(manifest), headers=headers)
        assert reply.status == 201, reply.data
        return " ".join(reply.headers.getlist("Warning"))


@pytest.fixture
def tidy_admission(sandbox_cluster):
    """The cluster is shared, so no webhook or class of the portal's may outlast a test."""
    kube = sandbox_cluster.kube
    yield
    kube.delete(resources.WEBHOOK_CONFIGURATION, "gpuportal")
    for item in kube.list(resources.PRIORITY_CLASS):
        if not item["metadata"]["name"].startswith("system-"):
            kube.delete(resources.PRIORITY_CLASS, item["metadata"]["name"])
    wait_until(lambda: kube.get(resources.WEBHOOK_CONFIGURATION, "gpuportal") is None)


@pytest.fixture
def gate(cluster, sandbox_cluster, settings, tmp_path, tidy_admission):
    from actions.admission.webhook import Application

    gate = Gate(cluster, sandbox_cluster.kube)
    certificate, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    write_certificate(certificate, key)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with make_server("127.0.0.1", 0, Application(gate.cache), Server, Quiet) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        settings.WEBHOOK_URL, settings.WEBHOOK_CA = f"https://127.0.0.1:{server.server_port}", str(certificate)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        gate.server = server
        yield gate
        server.shutdown()
