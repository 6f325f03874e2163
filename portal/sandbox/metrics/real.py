"""A real Prometheus on loopback, filled through remote write."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import httpx

from portal.processes import LOOPBACK, Child, remembered_port
from portal.sandbox.metrics.series import Series
from portal.sandbox.programs import Progress, require

_REQUEST_BYTES = 4 * 2**20
_SNAPPY_LITERAL_BYTES = 2**16
_HEADERS = {"Content-Encoding": "snappy", "Content-Type": "application/x-protobuf"}


class RealMetrics:
    def __init__(self, url: str, client: httpx.Client) -> None:
        self.url = url
        self._client = client

    def write(self, series: Iterable[Series]) -> None:
        self.write_encoded(time_series(one) for one in series if one.samples)

    def write_encoded(self, series: Iterable[bytes]) -> None:
        request = bytearray()
        for one in series:
            request += _field(1, one)
            if len(request) > _REQUEST_BYTES:
                self._send(request)
                request.clear()
        if request:
            self._send(request)

    def newest_sample_at(self) -> float | None:
        newest_ms = self._client.get("/api/v1/status/tsdb").raise_for_status().json()["data"]["headStats"]["maxTime"]
        return newest_ms / 1000 if newest_ms > 0 else None

    def _send(self, request: bytearray) -> None:
        response = self._client.post("/api/v1/write", content=_snappy(request), headers=_HEADERS)
        if response.status_code == 400:
            raise ValueError(f"Prometheus refused the samples: {response.text.strip()}")
        response.raise_for_status()


@contextmanager
def start_real(folder: Path, progress: Progress) -> Iterator[RealMetrics]:
    program = require("prometheus", progress=progress)["prometheus"]
    address = f"{LOOPBACK}:{remembered_port(folder / 'port')}"
    command = prometheus_command(program, folder, address)
    progress("Starting Prometheus")
    with (
        Child(command, folder / "prometheus.log") as child,
        httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client,
    ):
        child.wait_until(lambda: client.get("/-/ready").is_success)
        yield RealMetrics(f"http://{address}", client)


def prometheus_command(program: Path, folder: Path, address: str) -> list[str | Path]:
    config = folder / "prometheus.yml"
    config.write_text("scrape_configs: []\n")
    return [
        program,
        f"--config.file={config}",
        f"--web.listen-address={address}",
        "--web.enable-remote-write-receiver",
        f"--storage.tsdb.path={folder / 'data'}",
        # Samples are accepted up to half a block behind the newest, which lets history be written at any time.
        "--storage.tsdb.min-block-duration=60d",
        "--storage.tsdb.max-block-duration=60d",
    ]


def time_series(series: Series) -> bytes:
    """Remote write's protobuf message `TimeSeries`."""
    labels = [_field(1, _field(1, name.encode()) + _field(2, value.encode())) for name, value in series.identity]
    samples = [_sample_head(round(at * 1000)) + struct.pack("<d", value) for at, value in series.samples]
    return b"".join(labels + samples)


@lru_cache(maxsize=2**16)
def _sample_head(at_ms: int) -> bytes:
    """Encode a `Sample` field with its timestamp first, without the eight bytes of its value."""
    return _field(2, b"\x10" + _varint(at_ms) + b"\x09" + bytes(8))[:-8]


def _field(number: int, content: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def _snappy(data: bytearray) -> bytes:
    """Valid Snappy made of literals alone: over loopback, compressing gains nothing."""
    pieces = (data[start : start + _SNAPPY_LITERAL_BYTES] for start in range(0, len(data), _SNAPPY_LITERAL_BYTES))
    return _varint(len(data)) + b"".join(struct.pack("<BH", 61 << 2, len(piece) - 1) + piece for piece in pieces)
