import base64
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from clusters.connections.kubeconfig import clean_kubeconfig
from clusters.kube.client import KubeClient
from core.errors import Unreachable
from portal.certificates import write_certificate


class Version(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "14")
        self.end_headers()
        self.wfile.write(b'{"major": "1"}')


@pytest.fixture
def guarded(tmp_path):
    """A TLS server that demands a client certificate, as a kubeconfig's cluster and user."""
    certificate, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    write_certificate(certificate, key)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    context.load_cert_chain(certificate, key)
    context.verify_mode = ssl.CERT_REQUIRED
    public, private = (base64.b64encode(path.read_bytes()).decode() for path in (certificate, key))
    with HTTPServer(("127.0.0.1", 0), Version) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        cluster = {"server": f"https://127.0.0.1:{server.server_port}", "certificate-authority-data": public}
        yield cluster, {"client-certificate-data": public, "client-key-data": private}
        server.shutdown()


def test_a_pasted_client_key_connects_and_is_never_on_disk_in_the_clear(guarded, kubeconfig):
    cluster, user = guarded
    kube = KubeClient.from_document(clean_kubeconfig(kubeconfig(cluster=cluster, user=user)))
    assert kube.call("GET", "/version") == {"major": "1"}
    assert Path(kube.configuration.key_file).read_text().startswith("-----BEGIN ENCRYPTED PRIVATE KEY")
    with pytest.raises(Unreachable):
        KubeClient.from_document(clean_kubeconfig(kubeconfig(cluster=cluster))).call("GET", "/version")
