"""The main job on the names and labels that real installations of dcgm-exporter have.

`DCGM_SAMPLES_DIR` holds `NAME.prom` files, as an exporter serves them, and `NAME.query.METRIC.json` files, as
Prometheus answers. Each is one moment, which is repeated here for three hours.
"""

import json
import os
import time
from collections import defaultdict
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from portal.sandbox.metrics.series import Series
from tests.support import wait_until
from tests.support.work import STRATEGY

FOLDER = os.environ.get("DCGM_SAMPLES_DIR")
pytestmark = pytest.mark.skipif(not FOLDER, reason="DCGM_SAMPLES_DIR is not set.")

AT_WORK = {"DCGM_FI_DEV_GPU_UTIL": 91, "DCGM_FI_PROF_GR_ENGINE_ACTIVE": 0.16}
OF_EXPORTER = {"namespace": "gpu-operator", "pod": "nvidia-dcgm-exporter-abcde", "container": "nvidia-dcgm-exporter"}


def read_samples(folder):
    """By installation, the name, labels and value of each series."""
    found = defaultdict(list)
    for path in sorted(folder.glob("*.prom")):
        for line in path.read_text().splitlines():
            # Without its TYPE line, the parser leaves a counter's name as Prometheus does.
            if not line.startswith("#"):
                found[path.stem] += [
                    one[:3] for family in text_string_to_metric_families(line) for one in family.samples
                ]
    for path in sorted(folder.glob("*.query.*.json")):
        for series in json.loads(path.read_text())["data"]["result"]:
            sample = series["metric"].pop("__name__"), series["metric"], float(series["value"][1])
            found[f"{path.name.partition('.')[0]}-scraped"].append(sample)
    return found


def history(samples, installation, idle_pod, busy_pod):
    """The first card goes to the idle pod, and the second to the busy one. A lone card gets a twin."""
    cards = list(dict.fromkeys(labels["UUID"] for _, labels, _ in samples))
    if len(cards) == 1:
        cards.append(f"{cards[0][:-4]}ffff")
        twin = {"UUID": cards[1], "gpu": "1", "device": "nvidia1"}
        samples = [*samples, *((name, labels | twin, value) for name, labels, value in samples)]
    # A card that a pod really held comes first.
    held = [labels["UUID"] for _, labels, _ in samples if labels.get("namespace") not in (None, "gpu-operator")]
    holders = dict(zip(dict.fromkeys([*held, *cards]), (idle_pod, busy_pod), strict=False))
    times = [time.time() - 60 * back for back in reversed(range(180))]
    for name, labels, value in samples:
        pod = holders.get(labels["UUID"])
        own = {"namespace": pod["namespace"], "pod": pod["name"], "container": "main"} if pod else {}
        if "job" in labels:
            added = own
        else:
            added = {"job": "nvidia-dcgm-exporter", "instance": f"{installation}:9400", **OF_EXPORTER}
            added |= {f"exported_{label}": text for label, text in own.items()}
        # One installation has both kinds of file, which must not look like two holders of one card.
        added = added | {"UUID": f"{labels['UUID']}-2"} if "job" in labels else added
        level = AT_WORK[name] * (pod is busy_pod) if name in AT_WORK else value
        watts = 30 if name == "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION" else 0
        yield Series(name, labels | added, [(at, level + round(1000 * watts * (at - times[0]))) for at in times])


def test_an_idle_workload_is_found_stopped_and_resumed_and_a_busy_one_is_spared(work, served):
    installations = read_samples(Path(FOLDER))
    assert installations, f"{FOLDER} holds no samples."
    idle, busy = ({f"{name}-{use}" for name in installations} for use in ("idle", "busy"))
    for name, samples in installations.items():
        pods = []
        for use in ("idle", "busy"):
            work.start(f"{name}-{use}", use={"compute": None, "memory": None})
            pods.append(work.running(f"{name}-{use}")[0]["metadata"])
        work.metrics.write(history(samples, name, *pods))

    def targets(state):
        return {action["target"]["name"] for action in served.results("actions/", state=state)}

    def post_to_each_action(verb, *, until):
        for action in served.results("actions/"):
            served.api.post(f"actions/{action['uuid']}/{verb}/").raise_for_status()
        wait_until(lambda: targets(until) == idle, timeout_seconds=240, what=f"every action to be {until}")

    # Some samples lack the free memory, so memory is left out.
    served.api.post("recycle-strategies/", json=STRATEGY | {"memory_below": None}).raise_for_status()
    started = served.api.post("clusters/default/passes/").json()
    wait_until(lambda: served.api.get(f"passes/{started['uuid']}/").json()["state"] == "done", what="the pass")
    states = {one["name"]: one["idle"]["state"] for one in served.results("workloads/", namespace=work.namespace)}
    assert states == dict.fromkeys(idle, "idle") | dict.fromkeys(busy, "busy")
    assert targets("pending") == idle

    post_to_each_action("approve", until="done")
    assert {name: work.replicas(name) for name in states} == dict.fromkeys(idle, 0) | dict.fromkeys(busy, 1)
    post_to_each_action("revert", until="reverted")
    wait_until(lambda: all(map(work.running, states)), what="every workload to run")
