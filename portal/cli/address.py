"""The address that the portal listens on, and the settings that follow from it."""

import errno
import os
import socket
from dataclasses import dataclass
from urllib.parse import urlsplit

import click

LOCAL_NAMES = ("localhost", "127.0.0.1", "[::1]")
# Each "every interface" address, and how this machine reaches it.
WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @property
    def bind(self) -> str:
        return f"{_bracketed(self.host)}:{self.port}"

    @property
    def url(self) -> str:
        return f"http://{_bracketed(WILDCARDS.get(self.host, self.host))}:{self.port}"

    @property
    def tls_url(self) -> str:
        return self.url.replace("http:", "https:", 1)

    def check_free(self, option: str = "--port") -> None:
        try:
            socket.create_server(
                (self.host, self.port), family=socket.AF_INET6 if ":" in self.host else socket.AF_INET
            ).close()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise click.ClickException(f"Port {self.port} is taken. Choose another with {option}.") from None
            raise click.ClickException(f"Cannot listen on {self.bind}: {error.strerror}.") from None

    def default_settings(self) -> dict[str, str]:
        """Return defaults for the variables that the operator has not set."""
        everywhere = self.host in WILDCARDS
        public_url = os.environ.get("GPUPORTAL_PUBLIC_URL") or (
            f"http://{socket.gethostname()}:{self.port}" if everywhere else self.url
        )
        public_host = urlsplit(public_url).hostname
        if not public_host:
            raise click.ClickException("GPUPORTAL_PUBLIC_URL must be an address such as https://gpu.example.com.")
        # When it listens on every interface, any host name could reach it.
        hosts = ["*"] if everywhere else [*LOCAL_NAMES, _bracketed(self.host), _bracketed(public_host)]
        defaults = {"GPUPORTAL_PUBLIC_URL": public_url, "GPUPORTAL_ALLOWED_HOSTS": ",".join(dict.fromkeys(hosts))}
        return {name: value for name, value in defaults.items() if not os.environ.get(name)}


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
