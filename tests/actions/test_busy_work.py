"""Work that the GPUs' compute metrics do not show is not stopped."""

import time
from datetime import UTC, datetime, timedelta

from portal.sandbox import manifests
from portal.sandbox.metrics import Series
from portal.sandbox.metrics.dcgm import device_series
from portal.sandbox.profiles import USAGE
from portal.sandbox.telemetry import _cpu_series
from tests.support import wait_until


def test_a_gang_is_stopped_only_if_its_cpu_workers_rest_too(work, pipeline):
    started = datetime.now(UTC) - timedelta(hours=3)
    for usage in ("busy", "idle"):
        gpu, cpu = (
            manifests.pod_template(gpus=gpus, cpu="200m", started_at=started, labels={"work": usage}) for gpus in (1, 0)
        )
        cpu["metadata"].setdefault("annotations", {})[USAGE] = usage
        job = manifests.volcano_job(work.namespace, usage, gpu)
        job["spec"]["tasks"].append(manifests.volcano_job("", "", cpu)["spec"]["tasks"][0] | {"name": "cpu"})
        manifests.apply(work.kube, job)
    wait_until(lambda: len(work.running("busy") + work.running("idle")) == 4)
    for pod in work.running("busy") + work.running("idle"):
        work.report(pod, start=started, step=60)
        work.metrics.write(_cpu_series(pod, started.timestamp(), time.time(), 60))
    pipeline.strategy(scope="training_job")

    pipeline.run_pass()

    assert "busy-cpu-0, which has no GPU" in pipeline.workload("busy").idle_reason
    assert pipeline.action("busy") is None
    assert pipeline.stop("idle").state == "done"


def test_the_check_before_a_stop_sees_the_encoder_start(work, pipeline):
    work.start()
    pipeline.strategy()
    pipeline.run_pass()
    [pod], now = work.running(), time.time()
    card = device_series(work.namespace, pod["metadata"]["name"], node=pod["spec"]["nodeName"], start=now, end=now)
    work.metrics.write([Series("DCGM_FI_DEV_ENC_UTIL", card[0].labels, [(now, 70)])])

    pipeline.approve()
    pipeline.execute()

    assert work.replicas() == 1
    assert "70%" in pipeline.action().detail
