"""Times a replay of 7 days for 500 GPUs against curl fetching the same series from a real Prometheus."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

import django
import httpx

from benchmarks.fleet.report import Row, progress, spread, table
from portal.sandbox.metrics import Series, start_metrics
from portal.sandbox.metrics.dcgm import card_uuid, device_series
from portal.sandbox.metrics.real import time_series
from portal.sandbox.profiles import DAY_SECONDS, Profile

DAYS, STEP_SECONDS, CARDS_PER_NODE, PATTERNS, MOST_TIMES_CURL = 7, 30, 8, 8, 3
# The functions and metrics that a replay finds readings of.
SERIES = {
    "DCGM_FI_DEV_GPU_UTIL": "max_over_time",
    "DCGM_FI_PROF_GR_ENGINE_ACTIVE": "max_over_time",
    "DCGM_FI_DEV_FB_USED": "max_over_time",
    "DCGM_FI_DEV_FB_FREE": "min_over_time",
    "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION": "max_over_time",
}
# What each 20 cards do: the use, GPUs in the pod, and the workloads that held them one after another.
MIX = (
    *[("busy", 4, 1), ("busy", 4, 7), ("busy", 2, 2), ("bursty", 2, 1), ("bursty", 1, 1), ("light", 1, 1)],
    *[("pausing", 1, 1), ("pausing", 1, 1), ("pausing", 1, 2), ("abandoned", 2, 1), ("abandoned", 1, 2)],
)
STRATEGY = {"type": "platform", "scope": "training_job", "compute_below": 5, "memory_below": 10, "duration_hours": 2}


def workloads(gpus):
    """Each as its name, use, cards, and when it began and ended, in seconds after the period's start."""
    card = 0
    while True:
        for use, size, turns in MIX:
            cards = range(card, min(card := card + size, gpus))
            if not cards:
                return
            length = DAYS * DAY_SECONDS // turns
            for turn in range(turns):
                yield f"{use}-{cards[0]}-{turn}", use, cards, turn * length, (turn + 1) * length


@cache
def samples(use, pattern, first, last):
    """Encoded, by metric. Cards share a few patterns, since making each sample apart would take minutes."""
    shape = Profile(use, 0, pattern / PATTERNS)
    if use == "pausing":
        shape = replace(shape, usage="busy", pause_seconds=(3 + 1.5 * pattern) * 3600, pauses_until=last)
    elif use == "abandoned":
        shape = replace(shape, usage="idle", idle_since=first + (last - first) * (pattern + 1) / (PATTERNS + 1))

    def memory(at):
        """The exporter reports whole MiB."""
        return round(shape.memory(at) * 819.2) / 819.2

    found = device_series("", "", start=first + 1, end=last, step=STEP_SECONDS, compute=shape.compute, memory=memory)
    return {series.name: time_series(Series("", {}, series.samples)) for series in found}


def load(metrics, gpus, start):
    from clusters.connections.models import Cluster, Connection

    # With no API server, so that listing nodes fails at once. That is one request.
    absent = {"connection": Connection.FILE, "kubeconfig_path": "/absent"}
    cluster = Cluster.objects.create(name="fleet", prometheus_url=metrics.url, **absent)
    for name, use, cards, first, last in workloads(gpus):
        node, pattern = f"gpu-{cards[0] // CARDS_PER_NODE}", zlib.crc32(name.encode()) % PATTERNS
        encoded = samples(use, pattern, start.timestamp() + first, start.timestamp() + last)
        metrics.write_encoded(
            time_series(replace(series, samples=[])) + encoded[series.name]
            for card in cards
            for series in device_series("ml", name, start=0, end=0, uuid=card_uuid(card), node=node, gpu=card)
        )
        shared = {"uid": name, "name": name, "gpu_kinds": {"whole": len(cards)}}
        shared["ended_at"] = start + timedelta(seconds=last) if last < DAYS * DAY_SECONDS else None
        kind = {"api_version": "batch/v1", "kind": "Job", "type": "training_job"}
        row = cluster.workloads.create(
            namespace="ml", status="ended" if shared["ended_at"] else "running", **kind, **shared
        )
        row.pods.create(node=node, running_since=start + timedelta(seconds=first), **shared)


def curl_seconds(url, start):
    """Five-minute peaks as Prometheus gives them: one query a metric, ungrouped, uncompressed and undecoded."""
    span = {"start": start.timestamp() + 300, "end": start.timestamp() + DAYS * DAY_SECONDS, "step": 300}
    queries = (urlencode({"query": f"{function}({name}[5m])", **span}) for name, function in SERIES.items())
    command = ["curl", "--silent", "--show-error", "--fail", "--fail-early", "--noproxy", "*"]
    started = time.perf_counter()
    subprocess.run(
        [*command, *(f"{url}/api/v1/query_range?{query}" for query in queries)], stdout=subprocess.DEVNULL, check=True
    )
    return time.perf_counter() - started


def queries_answered(url):
    lines = httpx.get(f"{url}/metrics", trust_env=False).text.splitlines()
    counters = (line for line in lines if line.startswith("prometheus_http_requests_total") and "/v1/query" in line)
    return round(sum(float(line.split()[-1]) for line in counters))


def replayed(url, **settings):
    """From the request to the stored result. Gives the result, seconds, seconds of CPU, and queries."""
    from actions.replay import runs, services
    from core.accounts.actor import Actor

    before, started, cpu = queries_answered(url), time.perf_counter(), time.process_time()
    replay = services.request_replay(Actor.system(), "recycle-strategy", draft=STRATEGY, days=DAYS, **settings)
    runs.run(replay.pk)
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    replay.refresh_from_db()
    if not replay.found or not replay.found.settings[replay.found.own].regret_count:
        sys.exit(f"The replay found no regret, so it measured nothing. {replay.error}")
    return replay.found, seconds, cpu, queries_answered(url) - before


def measure(url, start, repeats):
    floors, alone, compared = [], [], []
    for _ in range(repeats):
        floors.append(curl_seconds(url, start))
        alone.append(replayed(url, thresholds=[], durations_hours=[]))
        compared.append(replayed(url))
        progress(f"curl {floors[-1]:.1f} s, one setting {alone[-1][1]:.1f} s, the usual {compared[-1][1]:.1f} s")
    yield Row("curl fetching the series", spread(floors))
    for runs in (alone, compared):
        results, seconds, cpu, _ = zip(*runs, strict=True)
        settings, times = results[-1].settings, statistics.median(seconds) / statistics.median(floors)
        what = f"Replay; settings: {len(settings)}, stops: {sum(one.stop_count for one in settings):,}"
        measured = f"{spread(seconds)}, {times:.1f} times curl; {statistics.median(cpu):.1f} s of the worker's CPU"
        yield Row(what, measured, f"{MOST_TIMES_CURL} times curl", times <= MOST_TIMES_CURL)
    few, many = alone[-1][3], compared[-1][3]
    yield Row("Queries, for one setting and for all", f"{few} and {many}", "the same", 0 < few == many)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.replay", description=__doc__)
    parser.add_argument("--gpus", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3, help="measurements for each median")
    options, load_average = parser.parse_args(), os.getloadavg()[0]
    if options.gpus < 20 or options.repeats < 1:
        parser.error("Give at least 20 GPUs and 1 repeat.")
    with (
        tempfile.TemporaryDirectory(prefix="gpuportal-replay-") as folder,
        start_metrics("real", Path(folder)) as metrics,
    ):
        os.environ.update(DJANGO_SETTINGS_MODULE="portal.settings", GPUPORTAL_DATA_DIR=folder)
        os.environ.update(GPUPORTAL_DATABASE_URL="", GPUPORTAL_REDIS_URL="")
        django.setup()
        from django.core.management import call_command

        call_command("migrate", verbosity=0)
        start = datetime.fromtimestamp(time.time() // 300 * 300, UTC) - timedelta(days=DAYS)
        progress(f"Writing {DAYS} days for {options.gpus} GPUs")
        load(metrics, options.gpus, start)
        samples.cache_clear()
        rows = list(measure(metrics.url, start, options.repeats))
    machine = f"{os.cpu_count()} cores, load average {load_average:.1f} at the start"
    print(f"{options.gpus} GPUs for {DAYS} days, sampled every {STEP_SECONDS} s; {machine}.\n\n{table(rows)}")
    return any(row.is_met is False for row in rows)


if __name__ == "__main__":
    sys.exit(main())
