"""Helpers for `settings.py`: generated keys, and checks that stop the start when a setting is wrong."""

import base64
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

MAX_DAYS = 36_500
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def days(value: int, *, at_least: int) -> int:
    if not at_least <= value <= MAX_DAYS:
        raise ImproperlyConfigured(f"give from {at_least} to {MAX_DAYS} days, not {value}.")
    return value


def one_of(value: str, *choices: str) -> str:
    if value not in choices:
        raise ImproperlyConfigured(f"give {' or '.join(choices)}, not {value!r}.")
    return value


def with_tls_checks(redis_url: str) -> str:
    """Turn on certificate checks for rediss://, which kombu leaves off. Options in the address still win."""
    parts = urlsplit(redis_url)
    if parts.scheme != "rediss":
        return redis_url
    given = {name: values[-1] for name, values in parse_qs(parts.query).items()}
    is_off = given.get("ssl_cert_reqs") in ("none", "CERT_NONE")
    checks = {} if is_off else {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
    return parts._replace(query=urlencode(checks | given)).geturl()


class MailServer(NamedTuple):
    host: str = ""
    port: int = 0
    user: str = ""
    password: str = ""
    uses_starttls: bool = False
    uses_tls: bool = False
    sender: str = ""


def mail_server(url: str) -> MailServer:
    """Read the SMTP address. No error quotes it, since it holds a password."""
    if not url:
        return MailServer()
    form = "write smtp://USER:PASSWORD@HOST:PORT?from=ADDRESS or smtps://…, and percent-encode the password."
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise ImproperlyConfigured(form) from None
    # In an address, "+" is not a space.
    options = {name: values[-1] for name, values in parse_qs(parts.query.replace("+", "%2B")).items()}
    if parts.scheme not in ("smtp", "smtps") or not parts.hostname or parts.path.strip("/") or parts.fragment:
        raise ImproperlyConfigured(form)
    is_implicit, is_local = parts.scheme == "smtps", parts.hostname in LOOPBACK_NAMES
    starttls = options.get("starttls", "off" if is_local or is_implicit else "on")
    if options.keys() - {"from", "starttls"} or starttls not in ("on", "off") or (is_implicit and starttls == "on"):
        raise ImproperlyConfigured("its options are from=ADDRESS and, for smtp://, starttls=on or starttls=off.")
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    if bool(user) != bool(password) or not (user + password).isascii():
        raise ImproperlyConfigured("give both a user and a password, in ASCII, or neither.")
    if password and starttls == "off" and not (is_local or is_implicit):
        raise ImproperlyConfigured("with starttls=off, the password would cross the network in clear text.")
    if not re.fullmatch(r"[\w+-]+(\.[\w+-]+)*@[\w.-]+", sender := options.get("from", user), re.ASCII):
        raise ImproperlyConfigured("add the sender's mail address, as in ?from=portal@example.com.")
    port = port or (465 if is_implicit else 587 if starttls == "on" else 25)
    sender = f"GPU Policy Portal <{sender}>"
    return MailServer(parts.hostname, port, user, password, starttls == "on", is_implicit, sender)


def check_single_sign_on(issuer: str, client_id: str, scopes: str, public_url: str) -> None:
    """Refuse settings under which single sign-on would be unsafe, or could not work."""
    address = urlsplit(issuer)
    is_local = address.scheme == "http" and address.hostname in LOOPBACK_NAMES
    if not is_local and not (address.scheme == "https" and address.hostname):
        raise ImproperlyConfigured("GPUPORTAL_OIDC_ISSUER must be an https:// address.")
    for name, value in {"OIDC_CLIENT_ID": client_id, "PUBLIC_URL": public_url}.items():
        if not value:
            raise ImproperlyConfigured(f"Single sign-on also needs GPUPORTAL_{name}.")
    if "openid" not in scopes.split():
        raise ImproperlyConfigured("GPUPORTAL_OIDC_SCOPES must include openid.")


def stored_key(path: Path, size_bytes: int = 32) -> str:
    """Read the key at `path`, creating it if it is missing. A key of 32 bytes is a valid Fernet key."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
            draft.write(base64.urlsafe_b64encode(secrets.token_bytes(size_bytes)))
            draft.flush()
            # Linking fails if another process got there first, so all of them end up with one key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
