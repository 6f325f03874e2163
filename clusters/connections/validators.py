"""Rules for addresses, certificates and headers. No message quotes a value, since any of them may be a secret."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from django.core.exceptions import ValidationError

MAX_HEADERS = 20
MAX_SECRET_LENGTH = 16_384
_HOST = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?|[0-9a-f.]*:[0-9a-f:.]+")
_HEADER_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}")
_FRAMING_HEADERS = {"connection", "content-length", "content-type", "transfer-encoding"}


def clean_url(url: str) -> str:
    url = url.strip()
    if "@" in url:
        raise ValidationError("Take the user name and password out of the address: there they would be shown.")
    if "?" in url or "#" in url:
        raise ValidationError("Give the address without a query (?) or a fragment (#).")
    try:
        scheme, host, port = origin(url)
    except ValueError:
        scheme, host, port = "", "", 0
    if scheme not in ("http", "https") or not port or not _HOST.fullmatch(host) or not re.fullmatch(r"[!-~]+", url):
        raise ValidationError("Give an address such as https://host:port, without spaces.")
    return url.rstrip("/")


def origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    default_port = 443 if parts.scheme == "https" else 80
    return parts.scheme, parts.hostname or "", default_port if parts.port is None else parts.port


def read_certificates(pem: bytes) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(pem)
    except (ValueError, x509.InvalidVersion):
        raise ValidationError("This is not a whole PEM certificate (-----BEGIN CERTIFICATE-----).") from None


def clean_ca(pem: str) -> str:
    """Only the certificates are kept: this field is shown, and a bundle may also hold a private key."""
    if not pem.strip():
        return ""
    certificates = read_certificates(pem.encode(errors="replace"))
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in certificates)


def clean_token(token: str) -> str:
    token = token.strip()
    if len(token) > MAX_SECRET_LENGTH or not re.fullmatch(r"[!-~]*", token):
        raise ValidationError(
            f"A token is one line of up to {MAX_SECRET_LENGTH:,} ASCII characters, without spaces or the word Bearer."
        )
    return token


def clean_login(text: str) -> str:
    if len(text) > MAX_SECRET_LENGTH or not text.isprintable():
        raise ValidationError(f"Give one line of up to {MAX_SECRET_LENGTH:,} characters.")
    return text


def clean_username(username: str) -> str:
    if ":" in username:
        raise ValidationError("Basic authentication does not allow a colon in the user name.")
    return clean_login(username)


def clean_headers(headers: Mapping[str, str]) -> dict[str, str]:
    if len(headers) > MAX_HEADERS:
        raise ValidationError(f"Give at most {MAX_HEADERS} headers.")
    for number, (name, value) in enumerate(headers.items(), start=1):
        if not _HEADER_NAME.fullmatch(name):
            raise ValidationError(f"Header {number}: a name is letters, digits and hyphens.")
        if name.lower() in _FRAMING_HEADERS:
            raise ValidationError(f"Header {number}: the portal sets {name} itself.")
        if len(value) > MAX_SECRET_LENGTH or not re.fullmatch(r"[ -~]+", value.strip()):
            raise ValidationError(
                f"Header {number}: a value is one line of 1 to {MAX_SECRET_LENGTH:,} ASCII characters."
            )
    if len({name.lower() for name in headers}) < len(headers):
        raise ValidationError("A header is given twice.")
    return {name: value.strip() for name, value in headers.items()}
