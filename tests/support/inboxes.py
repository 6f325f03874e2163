"""A mail server, a webhook and a log, which keep what they are sent."""

import io
import json
import logging
import threading
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from portal.processes import LOOPBACK, free_port

SECRET = "s3cret-of-the-url"


@contextmanager
def mail_server(**options):
    """A server on loopback. It keeps each mail in `received`, and answers `refusals[address]` to an address there."""
    from aiosmtpd.controller import Controller

    received, refusals = [], {}

    class Keep:
        async def handle_RCPT(self, server, session, envelope, address, _):
            if address not in refusals:
                envelope.rcpt_tos.append(address)
            return refusals.get(address, "250 OK")

        async def handle_DATA(self, server, session, envelope):
            received.append(message_from_bytes(envelope.content, policy=policy.default))
            received[-1].recipients = envelope.rcpt_tos
            return "250 OK"

    server = Controller(Keep(), LOOPBACK, free_port(), server_hostname="mail.test", ready_timeout=60, **options)
    server.start()
    try:
        yield SimpleNamespace(
            url=f"mailto://{LOOPBACK}:{server.port}?from=portal@example.org&to={SECRET}@example.org",
            smtp_url=f"smtp://{LOOPBACK}:{server.port}?from=portal@example.org",
            port=server.port,
            received=received,
            refusals=refusals,
        )
    finally:
        server.stop()


def use_smtp(settings, url):
    """What GPUPORTAL_SMTP_URL does at the start."""
    from portal.setting_checks import mail_server

    names = "EMAIL_HOST EMAIL_PORT EMAIL_HOST_USER EMAIL_HOST_PASSWORD EMAIL_USE_TLS EMAIL_USE_SSL DEFAULT_FROM_EMAIL"
    for name, value in zip(names.split(), mail_server(url), strict=True):
        setattr(settings, name, value)
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"


@pytest.fixture
def mail():
    """`url` is for a channel, and `smtp_url` for GPUPORTAL_SMTP_URL."""
    with mail_server() as server:
        yield server


@pytest.fixture
def smtp(mail, settings):
    """The same server, with this process's personal mail turned on."""
    use_smtp(settings, mail.smtp_url)
    settings.PUBLIC_URL = settings.PUBLIC_URL or "http://testserver"
    return mail


class Hook(ThreadingHTTPServer):
    """Answers `status`. What is sent to `url("hangs")` gets no answer until `release` is set."""

    def __init__(self):
        super().__init__((LOOPBACK, 0), Receive)
        self.status, self.received, self.hanging, self.release = 200, [], [], threading.Event()

    def url(self, name="inbox"):
        return f"json://{LOOPBACK}:{self.server_port}/{name}/{SECRET}"

    def sent_to(self, name):
        return [body for path, body in self.received if path.startswith(f"/{name}/")]


class Receive(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.startswith("/hangs/"):
            self.server.hanging.append(body)
            self.server.release.wait()
            return
        if self.server.status == 200:
            self.server.received.append((self.path, body))
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    with Hook() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def json_log(caplog):
    """What the portal would print at the level DEBUG. `caplog` also listens to loggers that print nothing."""
    from core.logs import JsonFormatter

    caplog.set_level(logging.DEBUG)
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(JsonFormatter())
    logging.root.addHandler(handler)
    yield handler.stream.getvalue
    logging.root.removeHandler(handler)


@pytest.fixture
def channel(db, settings):
    """Makes one. Without a workspace, it is the approvers'."""
    from actions.notifications.services import create_channel
    from core.accounts.actor import Actor

    settings.PUBLIC_URL = "http://testserver"
    return lambda name, url, workspace=None: create_channel(Actor.system(), name=name, url=url, workspace=workspace)
