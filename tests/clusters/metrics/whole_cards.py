"""Scenes of pods that have cards to themselves."""

import math
from datetime import timedelta

from tests.clusters.metrics.scenes import ENGINE, HOUR, MIG, MINUTE, UTIL, WHOLE, Cases

expect = Cases()
LAYOUTS = ["exported", "honored", "plain", "legacy", "mixed"]


@expect("idle", "below 5% and memory below 50% for 4 hours", layout=LAYOUTS)
def a_flat_pod_beside_a_free_gpu(s, layout):
    s.pod()
    s.gpu(layout=layout)
    s.gpu("", card=1, layout=layout)


@expect("busy", "90%", layout=LAYOUTS)
def one_spike_of_thirty_seconds(s, layout):
    s.pod()
    s.gpu(layout=layout, compute=s.between(2 * HOUR, 2 * HOUR - 30, 90))


@expect("unknown", "no readings", layout=LAYOUTS)
def only_a_free_gpu_reports(s, layout):
    s.pod()
    s.gpu("", layout=layout)


@expect("idle")
def the_layout_changes_halfway(s):
    s.pod()
    s.gpu(until=2 * HOUR)
    s.gpu(since=2 * HOUR - 1, layout="honored")


@expect("idle")
def the_exporter_restarts(s):
    s.pod()
    s.gpu(until=2 * HOUR)
    s.gpu(since=2 * HOUR - 40, labels={"pod": "dcgm-exporter-new", "instance": "new:9400"})


@expect("busy", "80%")
def busy_before_the_exporter_restarts(s):
    s.pod()
    s.gpu(until=2 * HOUR, compute=80)
    s.gpu(since=2 * HOUR - 40, labels={"pod": "dcgm-exporter-new", "instance": "new:9400"})


@expect("idle")
def scraped_twice_without_adding_up(s):
    s.pod()
    s.gpu(compute=3, memory=30)
    s.gpu(compute=3, memory=30, labels={"job": "second"})


@expect("unknown", "Only 1 of the 2 GPUs")
def one_gpu_scraped_twice_is_not_two(s):
    s.pod(gpus=WHOLE * 2)
    s.gpu()
    s.gpu(layout="honored")


@expect("busy")
def a_spike_in_the_last_seconds(s):
    s.pod()
    s.gpu(compute=s.between(10, 0, 90))


@expect("busy")
def a_spike_just_inside_the_window(s):
    s.pod()
    s.judged_by(duration=timedelta(minutes=92))
    s.gpu(compute=s.between(92 * MINUTE, 91 * MINUTE, 90))


@expect("idle")
def busy_until_just_before_the_window(s):
    s.pod()
    s.gpu(compute=s.between(5 * HOUR, 4 * HOUR + 1, 90))


@expect("busy")
def exactly_at_the_threshold(s):
    s.pod()
    s.judged_by(compute_below=4.1)
    s.gpu(compute=4.1)


@expect("idle", seconds=[45, 299, 320, 61 * MINUTE, 4 * HOUR])
def idle_for_a_life_just_over_the_duration(s, seconds):
    s.pod(age=seconds + 5)
    s.judged_by(duration=timedelta(seconds=seconds))
    s.gpu("", until=seconds - 20)
    s.gpu(since=seconds - 25)


@expect("busy")
def one_of_two_gpus_is_busy(s):
    s.pod(gpus=WHOLE * 2)
    s.gpu()
    s.gpu(card=1, compute=70)


@expect("busy")
def one_of_two_replicas_is_busy(s):
    s.pod("a")
    s.pod("b")
    s.gpu("a")
    s.gpu("b", card=1, compute=70)


@expect("unknown", "less than 95%")
def one_of_two_gpus_has_no_history(s):
    s.pod(gpus=WHOLE * 2)
    s.gpu()
    s.gpu(card=1, since=10 * MINUTE)


@expect("unknown", "less than 95%")
def fifteen_minutes_of_history_on_a_card_that_was_free(s):
    s.pod()
    s.gpu("", until=15 * MINUTE)
    s.gpu(since=15 * MINUTE)


@expect("unknown", "less than 95%")
def the_source_was_unreachable_for_an_hour(s):
    s.pod()
    s.gpu(until=3 * HOUR)
    s.gpu(since=2 * HOUR)


@expect("idle")
def a_gap_of_ten_minutes(s):
    s.pod()
    s.gpu(until=130 * MINUTE)
    s.gpu(since=120 * MINUTE)


@expect("unknown", "in use")
def the_card_was_busy_while_it_lost_its_pod_labels(s):
    s.pod()
    s.gpu(until=130 * MINUTE)
    s.gpu("", since=129 * MINUTE, until=121 * MINUTE, compute=99)
    s.gpu(since=120 * MINUTE)


@expect("unknown", "have stopped")
def data_ends_ten_minutes_ago(s):
    s.pod()
    s.gpu(until=10 * MINUTE)


@expect("unknown", "have stopped")
def data_ends_before_a_short_window_begins(s):
    s.pod()
    s.judged_by(duration=timedelta(minutes=1))
    s.gpu(until=4 * MINUTE)


@expect("busy", "99%")
def the_profiling_metric_sticks_at_zero(s):
    s.pod()
    s.gpu(compute=99, engine=0)


@expect("busy", "60%")
def only_the_profiling_metric_shows_the_load(s):
    s.pod()
    s.gpu(compute=0, engine=60)


@expect("idle", metric=[UTIL, ENGINE])
def one_compute_metric_is_enough(s, metric):
    s.pod()
    s.gpu(without=[metric])


@expect("holding", "Idle, but holds 96% of its memory.")
def full_memory_with_little_traffic(s):
    s.pod()
    s.gpu(memory=100 * 31566 / 32768, memory_total_mib=32768)
    s.raw("DCGM_FI_DEV_MEM_COPY_UTIL", 1, **s.series[0].labels)


@expect("idle")
def full_memory_is_left_out(s):
    s.pod()
    s.judged_by(memory_below=None)
    s.gpu(memory=96)


@expect("unknown", "no readings of DCGM_FI_DEV_FB_USED", profile=["", "1g.10gb"])
def no_memory_series(s, profile):
    s.pod(gpus=MIG if profile else WHOLE)
    s.gpu(memory=None, mig_profile=profile)


@expect("unknown", "no readings of DCGM_FI_DEV_GPU_UTIL")
def not_a_number_throughout(s):
    s.pod()
    s.gpu(compute=math.nan)


@expect("unknown", "less than 95%")
def not_a_number_for_an_hour(s):
    s.pod()
    s.gpu(compute=s.between(3 * HOUR, 2 * HOUR, math.nan))


@expect("unknown", "impossible", value=[2147483632, 9223372036854775792, 140737488355328, 129, math.inf])
def one_impossible_reading(s, value):
    s.pod()
    s.gpu(compute=s.between(2 * HOUR, 2 * HOUR - 30, value))


@expect("unknown", "impossible")
def negative_readings(s):
    s.pod()
    s.gpu(compute=-3)


@expect("unknown", "impossible readings of DCGM_FI_DEV_FB_USED")
def free_memory_is_a_sentinel(s):
    s.pod()
    s.gpu(memory=96, without=["FB_FREE"])
    s.raw("DCGM_FI_DEV_FB_FREE", 2147483632, **s.series[0].labels)


@expect("idle")
def renamed_metrics_at_rest(s):
    s.pod()
    s.gpu(compute=2)
    s.rename(UTIL, f"{UTIL}_RATIO", 0.01)
    s.rename(ENGINE, "DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO")


@expect("busy", "80%", factor=[0.01, 1])
def the_renamed_utilization_in_either_scale(s, factor):
    s.pod()
    s.gpu(compute=80, engine=None)
    s.rename(UTIL, f"{UTIL}_RATIO", factor)


@expect("busy", "80%")
def the_renamed_profiling_metric(s):
    s.pod()
    s.gpu(engine=80)
    s.rename(ENGINE, "DCGM_FI_PROF_GR_ENGINE_UTIL_RATIO")


@expect("unknown", "frozen", compute=[0, 90])
def the_energy_counter_stands_still(s, compute):
    s.pod()
    s.gpu(compute=compute, frozen_at=s.ago(20 * MINUTE))


@expect("unknown", "frozen for part")
def the_exporter_was_frozen_until_it_restarted(s):
    s.pod()
    s.gpu(until=2 * HOUR, frozen_at=s.ago(3 * HOUR))
    s.gpu(since=2 * HOUR - 1)


@expect("idle")
def no_energy_counter_is_exported(s):
    s.pod()
    s.gpu(without=["CONSUMPTION"])


@expect("unknown", "too young")
def a_new_pod_with_the_name_of_an_idle_one(s):
    s.pod(age=2 * MINUTE)
    s.gpu()


@expect("unknown", "Resumed")
def just_resumed(s):
    s.pod()
    s.resumed_at = s.now - timedelta(minutes=1)
    s.gpu()


@expect("idle")
def an_earlier_pod_of_the_same_name_was_busy_on_another_card(s):
    s.pod(age=62 * MINUTE)
    s.judged_by(duration=timedelta(minutes=61))
    s.gpu(card=1, until=63 * MINUTE, compute=90)
    s.gpu(since=62 * MINUTE)


@expect("busy", worker=["exported", "legacy"])
def one_of_two_exporters_that_spell_the_uuids_label_differently_saw_work(s, worker):
    s.pod()
    for layout in ("exported", "legacy"):
        s.gpu(layout=layout, compute=s.between(3 * HOUR, 2 * HOUR, 90 if layout == worker else 0))


ENGINES_IN_PERCENT = ["DCGM_FI_DEV_ENC_UTIL", "DCGM_FI_DEV_DEC_UTIL", "dcgm_enc_utilization"]
ENGINES_AS_RATIOS = [
    *(f"DCGM_FI_PROF_{name}_ACTIVE" for name in ("NVDEC3", "NVJPG0", "NVOFA0", "SM", "PIPE_TENSOR", "PIPE_FP16")),
    "DCGM_FI_PROF_NVDEC_UTIL_0_RATIO",
    "DCGM_FI_DEV_ENC_UTIL",
]


@expect("busy", "70%", engine=[*((name, 70) for name in ENGINES_IN_PERCENT), *((n, 0.7) for n in ENGINES_AS_RATIOS)])
def only_another_engine_works(s, engine):
    s.pod()
    s.gpu()
    s.raw(engine[0], s.between(3 * HOUR, 2 * HOUR, engine[1]), **s.series[0].labels)
    s.raw("DCGM_FI_PROF_NVDEC0_ACTIVE", 0.01, **s.series[0].labels)


@expect("idle")
def the_other_engines_rest(s):
    s.pod()
    s.gpu()
    s.raw("DCGM_FI_DEV_ENC_UTIL", 0, **s.series[0].labels)
    s.raw("DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", 0.000001, **s.series[0].labels)


@expect("unknown", value=[0, 2])
def a_quiet_encoder_does_not_stand_in_for_compute(s, value):
    s.pod()
    s.gpu(compute=None)
    s.raw("DCGM_FI_DEV_ENC_UTIL", value, **s.series[0].labels)


@expect("busy", "93%")
def utilization_as_a_ratio_under_its_usual_name(s):
    s.pod()
    s.gpu(compute=0.93, engine=None)


@expect("unknown", "impossible", engine=[None, 0])
def a_one_that_may_be_full_load(s, engine):
    s.pod()
    s.gpu(compute=1, engine=engine)


@expect("unknown", "impossible")
def a_one_from_another_scrape_job_than_the_one_in_percent(s):
    s.pod()
    s.gpu(compute=1, engine=None, labels={"job": "collector"})
    s.gpu("neighbour", card=1, compute=60)


@expect("idle")
def a_one_beside_a_card_that_shows_the_scale(s):
    s.pod()
    s.gpu(compute=1, engine=None)
    s.gpu("neighbour", card=1, compute=60)


@expect("unknown", "impossible")
def the_profiling_metric_in_percent_under_its_usual_name(s):
    s.pod()
    s.gpu(compute=None, engine=80)
    s.rename(ENGINE, ENGINE, 100)


def collected(s, how):
    """Every name, as a collector or an old exporter changes it."""
    energy, used, free = "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "DCGM_FI_DEV_FB_USED", "DCGM_FI_DEV_FB_FREE"
    old = (UTIL, ENGINE, used, free, energy)
    first = ("gpu_utilization", "fi_prof_gr_engine_active", "fb_used", "fb_free", "total_energy_consumption")
    changes = {
        "lower-case": [(name.lower(), 1) for name in old],
        "prefix": [(f"otel_{name}", 1) for name in old],
        "1.x": [(f"dcgm_{name}", 1) for name in first],
        "counter-suffix": [*((name, 1) for name in old[:4]), (f"{energy}_total", 1)],
        "units": [
            (f"{UTIL}_ratio", 0.01),
            (f"{ENGINE}_percent", 100),
            (f"{used}_bytes", 2**20),
            (f"{free}_bytes", 2**20),
            (f"{energy}_joules_total", 0.001),
        ],
    }
    for name, (new, factor) in zip(old, changes[how], strict=True):
        s.rename(name, new, factor)


COLLECTORS = ["lower-case", "prefix", "1.x", "counter-suffix", "units"]


@expect("idle", how=COLLECTORS)
def at_rest_behind_a_collector(s, how):
    s.pod()
    s.gpu(compute=2, memory=30)
    collected(s, how)


@expect("busy", "80%", how=COLLECTORS)
def only_the_profiler_shows_work_behind_a_collector(s, how):
    s.pod()
    s.gpu(engine=80)
    collected(s, how)


@expect("unknown", "frozen", how=COLLECTORS)
def frozen_behind_a_collector(s, how):
    s.pod()
    s.gpu(frozen_at=s.ago(20 * MINUTE))
    collected(s, how)


def with_power_only(s, wavers_until):
    s.pod()
    s.gpu(without=["CONSUMPTION"])
    s.raw("DCGM_FI_DEV_POWER_USAGE", lambda at: 60 + min(at, s.ago(wavers_until)) % 7 / 10, **s.series[0].labels)


@expect("unknown", "frozen", minutes=[20, 280])
def the_power_draw_stands_still_where_there_is_no_energy_counter(s, minutes):
    with_power_only(s, minutes * MINUTE)


@expect("idle", hours=[0, 6])
def the_power_draw_wavers_or_never_did(s, hours):
    with_power_only(s, hours * HOUR)
