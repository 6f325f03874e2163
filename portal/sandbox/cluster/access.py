"""The address, certificate and token of a sandbox cluster, which stay the same from one start to the next."""

import base64
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import yaml

from portal.certificates import write_certificate, write_private
from portal.processes import LOOPBACK, remembered_port

NAME = "sandbox"


@dataclass(frozen=True)
class Access:
    port: int
    token: str
    certificate: Path
    key: Path
    kubeconfig: Path

    @classmethod
    def prepare(cls, folder: Path) -> Self:
        certificate, key, token_file = folder / "tls.crt", folder / "tls.key", folder / "token"
        if not token_file.exists():
            write_certificate(certificate, key)
            write_private(token_file, secrets.token_urlsafe(32).encode())
        access = cls(remembered_port(folder / "port"), token_file.read_text(), certificate, key, folder / "kubeconfig")
        access._write_kubeconfig()
        return access

    def _write_kubeconfig(self) -> None:
        authority = base64.b64encode(self.certificate.read_bytes()).decode()
        cluster = {"server": f"https://{LOOPBACK}:{self.port}", "certificate-authority-data": authority}
        document = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": NAME, "cluster": cluster}],
            "users": [{"name": NAME, "user": {"token": self.token}}],
            "contexts": [{"name": NAME, "context": {"cluster": NAME, "user": NAME}}],
            "current-context": NAME,
        }
        self.kubeconfig.touch(mode=0o600)
        self.kubeconfig.write_text(yaml.safe_dump(document))
