"""A stand-in for an OpenID Connect provider: the code flow over HTTP, with PKCE and a client secret required."""

import base64
import hashlib
import json
import secrets
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from portal.processes import LOOPBACK

CLIENT_ID, CLIENT_SECRET = "portal", "client-secret"
DISCOVERY = "/.well-known/openid-configuration"
FORM = '<link rel="icon" href="data:,"><form method="post"><input name="sub"><button>Authorize</button></form>'


class Provider:
    def __init__(self, url):
        self.url, self.key = url, RSAKey.generate_key(2048, {"kid": "first"})
        self.reset()

    def reset(self):
        self.users, self.codes, self.access_tokens = {}, {}, {}
        # For faulty answers. `edits` has, by path, a function that changes the JSON of the reply.
        self.signing_key, self.id_token_changes, self.edits = self.key, {}, {}

    def set_user(self, subject, **claims):
        self.users[subject] = {"sub": subject, **claims}

    def authorize(self, client, query="", **form):
        """Start at the portal and fill in the provider's form. Returns what was asked, and the way back."""
        address = client.get(f"/sign-in/sso{query}")["Location"]
        back = urlsplit(httpx.post(address, data=form, trust_env=False).headers["Location"])
        return dict(parse_qsl(urlsplit(address).query)), f"{back.path}?{back.query}"

    def way_back(self, asked, form):
        answer = {"code": secrets.token_hex()} if "sub" in form else {"error": "access_denied"}
        self.codes[answer.get("code")] = asked | form
        return f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}"

    def answer(self, path, form, authorization):
        if path == DISCOVERY:
            endpoints = {f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")}
            return 200, {"issuer": self.url, "jwks_uri": f"{self.url}/keys", **endpoints}
        if path == "/keys":
            return 200, {"keys": [self.key.as_dict(private=False)]}
        if path == "/token":
            return self._redeem(form, authorization)
        if path == "/userinfo":
            return 200, self.access_tokens[authorization.removeprefix("Bearer ")]
        return 404, {}

    def _redeem(self, form, authorization):
        if authorization != "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode():
            return 401, {"error": "invalid_client"}
        asked = self.codes.pop(form.get("code", ""), {})
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        if (asked.get("code_challenge"), asked.get("redirect_uri")) != (challenge, form.get("redirect_uri")):
            return 400, {"error": "invalid_grant"}
        now, access_token = int(time.time()), secrets.token_hex()
        user = self.access_tokens[access_token] = self.users[asked["sub"]]
        claims = {"iss": self.url, "aud": CLIENT_ID, "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        id_token = jwt.encode({"alg": "RS256", "kid": "first"}, user | claims | self.id_token_changes, self.signing_key)
        return 200, {"token_type": "Bearer", "access_token": access_token, "id_token": id_token}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server.provider, urlsplit(self.path)
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        if address.path != "/authorization":
            status, body = provider.answer(address.path, form, self.headers.get("Authorization", ""))
            if edit := provider.edits.get(address.path):
                body = edit(body)
            self.reply(status, "Content-Type", "application/json", json.dumps(body))
        elif self.command == "GET":
            self.reply(200, "Content-Type", "text/html", FORM)
        else:
            self.reply(302, "Location", provider.way_back(dict(parse_qsl(address.query)), form))

    do_POST = do_GET

    def reply(self, status, header, value, body=""):
        self.send_response(status)
        self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body.encode())


@pytest.fixture(scope="session")
def provider_server():
    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        server.provider = Provider(f"http://{LOOPBACK}:{server.server_port}")
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server.provider
        server.shutdown()


@pytest.fixture
def provider(provider_server, settings):
    from core.accounts import oidc

    settings.OIDC_ISSUER, settings.PUBLIC_URL = provider_server.url, "http://localhost"
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT_ID, CLIENT_SECRET
    provider_server.reset()
    oidc._discover.cache_clear()
    return provider_server
