"""Scenes of MIG instances, shared cards, vGPUs and pods without GPUs."""

from dataclasses import replace
from datetime import timedelta

from clusters.pods.pod import Gpus
from portal.sandbox.metrics.dcgm import card_uuid
from tests.clusters.metrics.scenes import ENGINE, HOUR, MIG, MINUTE, SLICE, UTIL, VIRTUAL, WHOLE, Cases

expect = Cases()


@expect("idle")
def an_idle_mig_instance_beside_a_busy_one(s):
    s.pod(gpus=MIG)
    s.gpu(mig_profile="1g.10gb", compute=4)
    s.gpu("neighbour", mig_profile="3g.40gb", mig_id=2, compute=90)


@expect("busy", "90%")
def a_mig_instance_with_a_false_zero(s):
    s.pod(gpus=MIG)
    s.gpu(mig_profile="1g.10gb", compute=90)
    s.raw(UTIL, 0, **s.series[0].labels)


@expect("unknown", f"no readings of {ENGINE}", strategy=["single", "mixed"])
def a_mig_instance_with_nothing_but_a_false_zero(s, strategy):
    s.pod(gpus=MIG if strategy == "mixed" else WHOLE)
    s.gpu(mig_profile="1g.10gb", engine=None)
    s.raw(UTIL, 0, **s.series[0].labels)


@expect("busy", "below 1.67% on 3 MIG slices")
def a_large_mig_instance_reads_too_low(s):
    s.pod(gpus=MIG)
    s.gpu(mig_profile="3g.40gb", compute=4)


@expect("idle", named=["main", "neighbour", ""])
def a_quiet_shared_card_clears_a_sharer_whoever_is_named(s, named):
    s.pod(gpus=SLICE)
    s.gpu(named)


@expect("unknown", "in use", named=["main", "neighbour", ""])
def a_busy_shared_card_says_nothing_of_a_sharer(s, named):
    s.pod(shares_card=True)
    s.gpu(named, compute=90)


@expect("unknown", "in use")
def an_unnamed_sharer_could_be_on_the_busy_card_of_its_node(s):
    s.pod(gpus=SLICE)
    s.gpu("neighbour")
    s.gpu("other", card=1, compute=90)


@expect("unknown", "in use")
def the_second_share_could_be_on_the_busy_card(s):
    s.pod(gpus=SLICE * 2)
    s.gpu()
    s.gpu("other", card=1, compute=90)


@expect("idle")
def a_named_sharer_is_not_on_the_busy_card(s):
    s.pod(gpus=SLICE)
    s.gpu()
    s.gpu("other", card=1, compute=90)


@expect("idle")
def the_node_label_is_spelled_in_lower_case(s):
    s.pod(gpus=SLICE)
    s.gpu("neighbour", labels={"Hostname": "", "hostname": s.name})


@expect("unknown", "no readings")
def an_unnamed_sharer_whose_node_no_series_names(s):
    s.pod(gpus=SLICE)
    s.gpu("neighbour", labels={"Hostname": "dcgm-exporter-x"})


@expect("idle")
def copies_of_the_card_for_each_sharer_are_not_added_up(s):
    s.pod()
    s.gpu(compute=3, memory=30, labels={"vgpu": "0"})
    s.gpu("neighbour", compute=3, memory=30, labels={"vgpu": "1"})


@expect("unknown", "in use", labels=[{"vgpu": "0"}, {}])
def a_zero_for_the_pod_on_a_busy_card(s, labels):
    s.pod()
    s.gpu(labels=labels)
    s.gpu("", compute=95)


@expect("holding", "holds 80%", device=[(WHOLE, ""), (MIG, "1g.10gb")])
def the_exporter_cannot_see_the_processes_that_hold_the_memory(s, device):
    gpus, profile = device
    s.pod(gpus=gpus)
    s.gpu(mig_profile=profile, without=["FB_FREE"])
    s.gpu(mig_profile=profile, memory=80, without=["FB_USED", "UTIL", "ACTIVE", "CONSUMPTION"])
    s.gpu("", mig_profile=profile, memory=80, without=["FB_FREE", "ACTIVE", "CONSUMPTION"])


@expect("unknown", "80% taken")
def a_shared_card_with_full_memory(s):
    s.pod(gpus=SLICE)
    s.gpu(memory=80)


@expect("unknown", "have stopped")
def a_false_zero_outlasts_the_profiling_metric_of_a_mig_instance(s):
    s.pod(gpus=MIG)
    s.gpu(mig_profile="1g.10gb", until=HOUR)
    s.raw(UTIL, 0, **s.series[0].labels)


@expect("unknown", "in use")
def a_shared_card_exactly_at_the_threshold(s):
    s.pod(gpus=SLICE)
    s.judged_by(compute_below=4.1)
    s.gpu(compute=4.1)


@expect("unknown", "in use")
def the_quiet_card_of_an_earlier_namesake_does_not_clear_a_sharer(s):
    s.pod(gpus=SLICE, age=4 * HOUR + MINUTE)
    s.gpu(until=4 * HOUR + 2 * MINUTE)
    s.gpu("neighbour", since=4 * HOUR + MINUTE)
    s.gpu("other", card=1, compute=90)


def vgpu(s, names, compute=0, used=1, last_kernel=None, **more):
    if names == "hami":
        labels = {"exported_namespace": s.name, "exported_pod": "main", "pod": "monitor", "vdevice_index": "0"}
        metrics = "hami_container_device_utilization_ratio", "hami_vgpu_memory_{}_bytes", "used"
    else:
        labels = {"podnamespace": s.name, "podname": "main", "pod": "monitor", "ctrname": "main", "vdeviceid": "0"}
        metrics = "Device_utilization_desc_of_container", "vGPU_device_memory_{}_in_bytes", "usage"
    labels |= more
    s.raw(metrics[0], compute, **labels)
    s.raw(metrics[1].format(metrics[2]), used * 2**30, **labels)
    s.raw(metrics[1].format("limit"), 10 * 2**30, **labels)
    if last_kernel is not None:
        name = "hami_container_last_kernel_elapsed_seconds" if names == "hami" else "Device_last_kernel_of_container"
        s.raw(name, last_kernel, **labels)


@expect("unknown", "0 while kernels ran", names=["hami", "volcano"])
def a_vgpu_that_reads_zero_while_it_works(s, names):
    s.pod(gpus=VIRTUAL)
    vgpu(s, names, last_kernel=s.between(3 * HOUR, 3 * HOUR - MINUTE, 0, otherwise=HOUR))


@expect("unknown", "a 0 counts only beside", names=["hami", "volcano"])
def a_vgpu_that_reads_zero_without_a_kernel_metric(s, names):
    s.pod(gpus=VIRTUAL)
    vgpu(s, names)


@expect("busy", "93%")
def a_vgpu_whose_use_was_made_a_ratio(s):
    s.pod(gpus=VIRTUAL)
    vgpu(s, "hami", compute=0.93)


@expect("idle")
def a_vgpu_whose_last_kernel_ran_before_the_window(s):
    s.pod(gpus=VIRTUAL)
    vgpu(s, "hami", last_kernel=lambda at: max(0, at - s.ago(4.5 * HOUR)))


@expect("idle", names=["hami", "volcano"])
def an_idle_vgpu_on_a_busy_card(s, names):
    s.pod(gpus=VIRTUAL)
    vgpu(s, names, compute=1, last_kernel=0)
    s.gpu("", compute=90)


@expect("busy", "40%", names=["hami", "volcano"])
def a_busy_vgpu_asked_for_as_a_whole_card(s, names):
    s.pod()
    vgpu(s, names, compute=40)


@expect("holding", "holds 90%", names=["hami", "volcano"])
def a_vgpu_near_its_memory_limit(s, names):
    s.pod(gpus=VIRTUAL)
    vgpu(s, names, used=9, last_kernel=HOUR)


def cpu(s, cores, gib=1, requested=2, age=9 * HOUR):
    s.pod(gpus=Gpus(), age=age, cpu_request_cores=requested, memory_request_bytes=8 * 2**30)
    s.judged_by(judge_cpu=True)
    since = min(age, 5 * HOUR)
    for container, job, share in (("a", "x", 0.5), ("a", "y", 0.5), ("b", "x", 0.5), ("", "x", 1), ("POD", "x", 9)):
        labels = {"namespace": s.name, "pod": "main", "container": container, "job": job}
        used = cores * share
        s.raw("container_cpu_usage_seconds_total", lambda at, used=used: (at - s.ago(since)) * used, since, **labels)
        s.raw("container_memory_working_set_bytes", gib * share * 2**30, since, **labels)


@expect("idle", "CPU use stayed below")
def a_cpu_pod_counts_each_container_once(s):
    cpu(s, cores=0.09, gib=3.9)


@expect("busy", "CPU use reached 6%")
def a_cpu_pod_adds_up_its_containers(s):
    cpu(s, cores=0.12)


@expect("busy", "CPU use reached")
def a_new_cpu_pod_is_not_averaged_over_time_before_its_start(s):
    cpu(s, cores=0.2, age=75)
    s.judged_by(duration=timedelta(minutes=1))


@expect("holding", "holds 75%")
def a_cpu_pod_holds_memory(s):
    cpu(s, cores=0, gib=6)


@expect("unknown", "requests no CPU")
def a_cpu_pod_without_a_request(s):
    cpu(s, cores=0, requested=0)


def beside_an_idle_gpu(s, cores, requested=4, since=5 * HOUR, age=9 * HOUR):
    s.pod()
    s.gpu()
    s.pod("helper", gpus=Gpus(), age=age, cpu_request_cores=requested, is_helper=True)
    if cores is not None:
        labels = {"namespace": s.name, "pod": "helper", "container": "ray"}
        s.raw("container_cpu_usage_seconds_total", lambda at: (at - s.ago(since)) * cores, since, **labels)


@expect("busy", "helper, which has no GPU", use=[(4, 4), (1, 64), (0.25, 0.25), (1, 0)])
def a_cpu_worker_beside_an_idle_gpu(s, use):
    beside_an_idle_gpu(s, *use)


@expect("busy", "helper, which has no GPU")
def a_cpu_worker_that_rests_since_two_hours(s):
    beside_an_idle_gpu(s, None)
    labels = {"namespace": s.name, "pod": "helper", "container": "ray"}
    s.raw("container_cpu_usage_seconds_total", lambda at: min(at, s.ago(2 * HOUR)) - s.ago(5 * HOUR), **labels)


@expect("idle", use=[(0.3, 1), (0.3, 0), (0.02, 0.01)])
def a_head_or_launcher_that_only_waits(s, use):
    beside_an_idle_gpu(s, *use)


@expect("idle")
def a_new_launcher_that_only_waits(s):
    beside_an_idle_gpu(s, 0.01, since=10 * MINUTE, age=10 * MINUTE)


@expect("unknown", "may be busy")
def a_helper_without_readings(s):
    beside_an_idle_gpu(s, None)


@expect("unknown", "less than 95%")
def a_helper_without_history(s):
    beside_an_idle_gpu(s, 0, since=20 * MINUTE)


def video_beside_a_vgpu(s, gpus=VIRTUAL, names="hami", **labels):
    """It ended three hours ago, on a card that a neighbour keeps busy."""
    s.pod(gpus=gpus)
    s.gpu("", compute=90)
    s.raw("DCGM_FI_DEV_ENC_UTIL", s.between(3.5 * HOUR, 3 * HOUR, 70), **s.series[0].labels)
    vgpu(s, names, last_kernel=9 * HOUR, **labels)


@expect("unknown", "in use", gpus=[VIRTUAL, WHOLE])
def a_vgpu_on_a_node_with_video_work(s, gpus):
    video_beside_a_vgpu(s, gpus)


@expect("unknown", "in use", label=[("hami", "device_uuid"), ("volcano", "deviceuuid")])
def a_vgpu_on_a_card_with_video_work(s, label):
    video_beside_a_vgpu(s, names=label[0], **{label[1]: card_uuid(s.name, 0)})
    s.pods[0] = replace(s.pods[0], node="named-otherwise")


@expect("idle")
def a_vgpu_beside_a_card_with_video_work(s):
    video_beside_a_vgpu(s, device_uuid=card_uuid(s.name, 1))


def memory_traffic(s, ratio, **card):
    s.pod(gpus=MIG if card else WHOLE)
    s.gpu(**card)
    s.raw("DCGM_FI_PROF_DRAM_ACTIVE", s.between(3.5 * HOUR, 3 * HOUR, ratio), **s.series[0].labels)


@expect("unknown", "video")
def a_mig_instance_with_memory_traffic_and_no_compute(s):
    memory_traffic(s, 0.004, mig_profile="1g.10gb")


@expect("idle")
def a_mig_instance_with_the_memory_traffic_of_rest(s):
    memory_traffic(s, 0.0002, mig_profile="1g.10gb")


@expect("idle")
def a_whole_card_shows_its_video_work_so_its_memory_traffic_does_not_count(s):
    memory_traffic(s, 0.004)


@expect("unknown", "in use", layout=["exported", "plain", "honored"])
def a_cpu_pod_may_be_what_uses_the_unnamed_card_of_its_node(s, layout):
    cpu(s, cores=0)
    s.gpu("", layout=layout, compute=s.between(3.5 * HOUR, 3 * HOUR, 90))


@expect("idle", layout=["exported", "plain", "honored", "legacy"])
def a_cpu_pod_beside_a_named_busy_card_and_a_free_quiet_one(s, layout):
    cpu(s, cores=0)
    s.gpu("neighbour", layout=layout, compute=90)
    s.gpu("", card=1, layout=layout)
    s.gpu("", card=2, layout=layout, compute=90, labels={"Hostname": "another-node"})
