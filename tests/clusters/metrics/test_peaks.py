from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from clusters.adapters.base import WorkloadType
from clusters.adapters.steps.base import Ref
from clusters.connections.prometheus import Prometheus
from clusters.kube.resources import DEPLOYMENT
from clusters.peaks.measurable import Peak
from clusters.peaks.reading import read_peaks
from clusters.pods.pod import Gpus, Pod
from clusters.workloads.snapshot import Status, Workload
from portal.sandbox.metrics.dcgm import device_series

HOUR = 3600
NOW = datetime.now(UTC).replace(minute=40, second=0, microsecond=0) - timedelta(hours=1)
END = NOW.timestamp()
# The end of a whole clock hour, five hours back.
EARLIER = END - 40 * 60 - 5 * HOUR
USUAL = Peak(1000, 5)


def during(first, last, value, usual):
    return lambda at: value if first < at <= last else usual


SCENES = {
    "steady": ({}, USUAL),
    **{layout: ({"layout": layout}, USUAL) for layout in ("honored", "plain", "legacy", "mixed")},
    "memory-spike": ({"memory": during(END - 28 * HOUR, END - 28 * HOUR + 300, 80, 10)}, Peak(8000, 5)),
    "busy-hour": ({"compute": during(EARLIER - HOUR - 1, EARLIER, 60, 5)}, Peak(1000, 60)),
    "busy-lately": ({"compute": during(END - HOUR - 1, END, 70, 5)}, Peak(1000, 70)),
    "stuck-engine": ({"compute": 90, "engine": 0}, Peak(1000, 90)),
    "engine-only": ({"compute": None, "engine": 30}, Peak(1000, 30)),
    "short-gap": ({"memory": during(EARLIER - 1800, EARLIER, None, 10)}, USUAL),
    "memory-gap": ({"memory": during(EARLIER - 2 * HOUR, EARLIER, None, 10)}, "gaps"),
    "compute-gap": ({"compute": during(EARLIER - 4 * HOUR, EARLIER, None, 5)}, "gaps"),
    "new-exporter": ({"start": END - 20 * HOUR}, "gaps"),
    "silent": ({"end": END - HOUR / 2}, "not both"),
    "no-memory": ({"memory": None}, "not both"),
    "no-compute": ({"compute": None}, "not both"),
    "not-a-number": ({"memory": float("nan")}, "not both"),
    "sliced": ({"mig_profile": "1g.5gb"}, "not both"),
    "blank-memory": ({"memory": during(EARLIER - 300, EARLIER, 2147483632, 10)}, "impossible"),
    "blank-compute": ({"compute": during(EARLIER - 300, EARLIER, 2147483632, 5)}, "impossible"),
    "frozen": ({"frozen_at": EARLIER}, "stuck"),
    "unused": ({"memory": 0}, "not used"),
    "memory-in-gib": ({"memory": 50, "memory_total_mib": 80}, "not used"),
    "zero-compute": ({"compute": 0}, "may be false"),
    "zero-compute-for-a-day": ({"compute": during(END - 26 * HOUR, END, 0, 5)}, "may be false"),
    "zero-memory-lately": ({"memory": during(END - HOUR, END, 0, 10)}, "may be false"),
    "zero-memory-for-hours": ({"memory": during(EARLIER - 4 * HOUR, EARLIER, 0, 10)}, "may be false"),
    "ratio": ({"compute": 0.93, "engine": None}, Peak(1000, 93)),
    "full-ratio": ({"compute": 1, "engine": None}, Peak(1000, 100)),
    "full-ratio-and-a-stuck-profiler": ({"compute": 1, "engine": 0}, Peak(1000, 100)),
    "full-ratio-and-a-busy-profiler": ({"compute": 1, "engine": 40}, Peak(1000, 100)),
    "one-percent-by-the-profiler": ({"compute": 1}, Peak(1000, 1)),
    "encoder": ({}, Peak(1000, 70)),
    "renamed": ({}, USUAL),
}


def series(pod, **fields):
    usual = {"start": END - 30 * HOUR, "end": END, "step": 300, "compute": 5, "memory": 10, "memory_total_mib": 10_000}
    return device_series("peaks", pod, node="peaks", **usual | fields)


def workload(name, *pods, hours=30):
    since = NOW - timedelta(hours=hours)
    held = tuple(Pod(pod, "peaks", pod, "gpu-1", since, Gpus(whole=1)) for pod in pods or [name])
    ref = Ref(DEPLOYMENT, "peaks", name, name)
    return Workload(ref, WorkloadType.INFERENCE_SERVICE, Status.RUNNING, held, Gpus(whole=len(held)))


@pytest.fixture(scope="module")
def prometheus(metrics):
    written = [one for name, (fields, _) in SCENES.items() for one in series(name, **fields)]
    written += series("web-5d4f8-aaaaa") + series("web-5d4f8-bbbbb", start=END - HOUR, compute=20)
    written += series("web-7c9b6-ccccc", end=END - 26 * HOUR, memory=40) + series("web-two-5d4f8-ddddd", memory=90)
    written += [replace(one, name="DCGM_FI_DEV_ENC_UTIL") for one in series("encoder", start=END - 600, compute=70)[:1]]
    metrics.write(replace(one, name=one.name.lower()) if "renamed" in one.labels.values() else one for one in written)
    return Prometheus(metrics.url)


def test_a_peak_needs_a_day_of_sound_readings(prometheus):
    found = read_peaks(prometheus, [workload(name) for name in SCENES], NOW)
    for name, (_, expected) in SCENES.items():
        assert found[name] == expected if isinstance(expected, Peak) else expected in str(found[name]), name


def test_a_pass_reads_the_same_peaks(prometheus):
    workloads = [*map(workload, SCENES), workload("web", "web-5d4f8-aaaaa", "web-5d4f8-bbbbb")]
    assert read_peaks(prometheus, workloads, NOW, quick=True) == read_peaks(prometheus, workloads, NOW)


def test_naming_a_few_pods_gives_what_reading_their_namespaces_does(prometheus):
    few = [*map(workload, SCENES), workload("web", "web-5d4f8-aaaaa", "web-5d4f8-bbbbb")]
    of_namespaces = read_peaks(prometheus, [*few, *(workload(f"other-{number}") for number in range(200))], NOW)
    assert read_peaks(prometheus, few, NOW) == {item.uid: of_namespaces[item.uid] for item in few}


def test_every_replica_and_earlier_pod_of_a_deployment_counts(prometheus):
    assert read_peaks(prometheus, [workload("web", "web-5d4f8-aaaaa", "web-5d4f8-bbbbb")], NOW)["web"] == Peak(4000, 20)
    assert "not both" in read_peaks(prometheus, [workload("web", "web-5d4f8-aaaaa", "unseen")], NOW)["web"]


def test_history_under_its_name_proves_nothing_of_a_young_or_sharing_pod(prometheus):
    assert "less than a day" in read_peaks(prometheus, [workload("steady", hours=23)], NOW)["steady"]
    steady = workload("steady")
    sharer = replace(steady, pods=(replace(steady.pods[0], shares_card=True),))
    assert "one whole card" in read_peaks(prometheus, [sharer], NOW)["steady"]
