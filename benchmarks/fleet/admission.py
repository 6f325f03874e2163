"""Creating a pod with admission enforcing, against creating it with a do-nothing webhook."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.fleet import teams
from benchmarks.fleet.report import Row
from benchmarks.fleet.servers import ROOT, start_api_server
from portal.sandbox.cluster.access import Access

PODS_A_REPEAT = 300


def run(bench):
    """On an API server of its own, since it registers webhooks and leaves pods behind."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpuportal-admission-")))
        access = Access.prepare(folder)
        start_api_server(stack, access, folder)
        own = {"DJANGO_SETTINGS_MODULE": "portal.settings", "GPUPORTAL_DATA_DIR": str(folder / "portal")}
        environment = {key: value for key, value in os.environ.items() if not key.startswith("GPUPORTAL_")} | own
        arguments = map(str, (access.kubeconfig, bench.pods // teams.PODS, PODS_A_REPEAT * bench.repeats))
        command = [sys.executable, "-m", "benchmarks.fleet.admission_timing", *arguments]
        found = json.loads(
            subprocess.run(command, env=environment, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
        )
    times = found["times"]
    for name, percentile, most in (("median", 50, 2), ("99th percentile", 99, 3)):
        ours, theirs = (statistics.quantiles(times[side], n=100)[percentile - 1] for side in ("portal", "do-nothing"))
        yield Row(
            f"Creating a pod with admission enforcing, {name} of {len(times['portal']):,}",
            f"{ours:.1f} ms against {theirs:.1f} ms: {ours / theirs:.2f} times",
            f"at most {most} times that with a do-nothing webhook",
            ours <= most * theirs,
        )
    ours, theirs, missed = found["portal"]["seconds"], found["do-nothing"]["seconds"], found["portal"]["missed"]
    yield Row(
        "Creating 2,000 pods, 256 at once",
        f"{ours:.1f} s against {theirs:.1f} s: {ours / theirs:.2f} times; {missed} without their forced settings",
        "at most 2 times that with a do-nothing webhook, and none",
        ours <= 2 * theirs and not missed,
    )
    for key, beside in (("over", ""), ("idle", ", with 200 idle connections held open")):
        missed = found[key]["missed"]
        yield Row(f"2,000 pods over a limit, 256 at once{beside}", f"{missed} slipped through", "none", not missed)
    timeouts = found["do-nothing"]["missed"]
    yield Row(
        "Calls to the do-nothing webhook that timed out",
        str(timeouts),
        "none, or the machine is too busy",
        not timeouts,
    )
    yield Row("Calls that the API server counted as missed", str(found["counted"]), "none", not found["counted"])
