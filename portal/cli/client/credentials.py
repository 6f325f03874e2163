"""Which portal to call and with which token: from the environment, or from what `login` stored."""

import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from portal.cli.client.output import ExitCode, Failure

URL_VARIABLE = "GPUPORTAL_URL"
TOKEN_VARIABLE = "GPUPORTAL_TOKEN"
MAX_TOKEN_LENGTH = 1000
DEFAULT_PORTS = {"http": 80, "https": 443}
HOW_TO_SIGN_IN = f"Run `gpuportal login URL`, or set {URL_VARIABLE} and {TOKEN_VARIABLE}."


@dataclass(frozen=True)
class Credentials:
    url: str
    token: str = field(repr=False)


def current() -> Credentials:
    url, token = url_from_environment(), token_from_environment()
    if url and token:
        return Credentials(url, token)
    kept = stored()
    if kept is None:
        raise Failure(ExitCode.NOT_ALLOWED, f"You are not signed in. {HOW_TO_SIGN_IN}")
    if url and url != kept.url:
        raise Failure(
            ExitCode.NOT_ALLOWED,
            f"The stored token is for {kept.url}, so it is not sent to {url}. "
            f"Set {TOKEN_VARIABLE}, run `gpuportal login`, or unset {URL_VARIABLE}.",
        )
    return Credentials(kept.url, token or kept.token)


def url_from_environment() -> str | None:
    text = os.environ.get(URL_VARIABLE, "").strip()
    return checked_url(text, URL_VARIABLE) if text else None


def token_from_environment() -> str | None:
    text = os.environ.get(TOKEN_VARIABLE, "").strip()
    return checked_token(text, TOKEN_VARIABLE) if text else None


def checked_url(text: str, source: str) -> str:
    """Return the address in normal form. The error does not quote it, because it may hold a password or a token."""
    bad = Failure(
        ExitCode.USAGE, f"{source} must be an address such as https://gpu.example.com, without a user or a query."
    )
    try:
        parts = urlsplit(text.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise bad from None
    if parts.scheme not in DEFAULT_PORTS or "@" in parts.netloc or parts.query or parts.fragment or port == 0:
        raise bad
    if not re.fullmatch(r"[\w.:-]+", host) or not re.fullmatch(r"[!-~]*", parts.path):
        raise bad
    place = f"[{host}]" if ":" in host else host
    if port not in (None, DEFAULT_PORTS[parts.scheme]):
        place += f":{port}"
    # People copy the address of a page, or of the API.
    prefix = re.sub(r"/(api/v1|admin/ai)(/.*)?$", "", parts.path).rstrip("/")
    return f"{parts.scheme}://{place}{prefix}"


def checked_token(text: str, source: str) -> str:
    token = text.removeprefix("\ufeff").strip()
    if len(token) > MAX_TOKEN_LENGTH or not re.fullmatch(r"[!-~]+", token):
        raise Failure(ExitCode.USAGE, f"{source} does not hold a token, which is one word of ASCII text.")
    return token


def path() -> Path:
    folder = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    try:
        # The XDG rules say to ignore a relative path.
        return (folder if folder.is_absolute() else Path.home() / ".config") / "gpuportal" / "credentials.json"
    except RuntimeError:
        raise Failure(ExitCode.NOT_ALLOWED, "There is no home folder for a token. Set XDG_CONFIG_HOME.") from None


def stored() -> Credentials | None:
    try:
        with path().open("rb") as file:
            if os.fstat(file.fileno()).st_mode & 0o077:
                raise _unusable("other users have access to it")
            kept = json.load(file)
        try:
            return Credentials(checked_url(kept["url"], "url"), checked_token(kept["token"], "token"))
        except Failure:
            raise _unusable("it is damaged") from None
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise _unusable(str(error.strerror)) from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _unusable("it is damaged") from None


def store(credentials: Credentials) -> None:
    try:
        path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Write atomically, to a file that is private from the start.
        with tempfile.TemporaryDirectory(dir=path().parent) as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            draft.write_text(json.dumps({"url": credentials.url, "token": credentials.token}))
            draft.replace(path())
    except OSError as error:
        raise Failure(ExitCode.CANNOT_WRITE, f"{path()} cannot be written: {error.strerror}.") from None


def forget() -> bool:
    """Says whether there was anything to forget."""
    try:
        path().unlink()
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise Failure(ExitCode.CANNOT_WRITE, f"{path()} cannot be removed: {error.strerror}.") from None
    return True


def _unusable(why: str) -> Failure:
    return Failure(ExitCode.NOT_ALLOWED, f"{path()} is not used: {why}. Run `gpuportal login URL` again.")
