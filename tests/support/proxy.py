"""A window on what a portal sends to the sandbox's API server and Prometheus."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import httpx

from clusters.kube.client import ApiError


@contextmanager
def recording_proxy(sandbox_cluster, folder):
    """Gives a kubeconfig that reaches the cluster through the proxy, and the (method, path) of each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            requests.append((self.command, self.path.partition("?")[0]))
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            options = {"body": json.loads(sent) if sent else None, "content_type": self.headers["Content-Type"]}
            try:
                status, answer = 200, sandbox_cluster.kube.request(self.command, self.path, **options)
            except ApiError as error:
                status, answer = error.status, json.dumps({"message": error.message}).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = forward

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        document = {
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "proxy"}}],
            "clusters": [{"name": "proxy", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "users": [{"name": "proxy", "user": {"token": "unused"}}],
        }
        kubeconfig = folder / "proxy-kubeconfig.json"
        kubeconfig.write_text(json.dumps(document))
        try:
            yield kubeconfig, requests
        finally:
            server.shutdown()


@contextmanager
def prometheus_proxy(url, on_query):
    """Gives the address of a proxy that calls `on_query` with each request's form, and then passes it on."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            on_query(form)
            answer = client.post(self.path, data=form)
            self.send_response(answer.status_code)
            self.send_header("Content-Length", str(len(answer.content)))
            self.end_headers()
            self.wfile.write(answer.content)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with httpx.Client(base_url=url, timeout=60, trust_env=False) as client, Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
