from dataclasses import replace

import pytest

from clusters.what_if import compare as module
from clusters.what_if.compare import compare
from portal.sandbox import manifests
from tests.support.volcano.scene import Scene, tiers_of
from tests.support.volcano.what_if import PREEMPT, three_busy_queues


def edited(scene, queue, namespaces=None, **spec):
    state, config = scene.state(), scene.config()
    return compare((state, config), (state.with_queue(manifests.queue(queue, **spec)), config), namespaces)


def reconfigured(scene, **settings):
    before = scene.state(), scene.config()
    vars(scene).update(settings)
    return compare(before, (scene.state(), scene.config()))


def names(jobs):
    return [job.name for job in jobs.listed]


def full_with_an_urgent_job(**options):
    scene = Scene(2, **options).queue("default").job("low", 2, on=["n0", "n1"], priority="low")
    return scene.job("urgent", 2, made=True, priority="high")


def test_what_would_happen_anyway_is_not_put_down_to_the_change():
    scene = full_with_an_urgent_job(actions=PREEMPT).node("spare", gpus=1).job("small", gpus=1, priority="high")
    assert scene.predict().evictions and "small" in scene.predict().started
    result = edited(scene, "unused")
    assert not result.moves_anything and not result.leaves_a_share_unmet
    default, unused = result.queues
    assert (default.gpus_now, default.gpus_before, default.gpus_after) == (16, 17, 17)
    assert (unused.gpus_before, unused.gpus_after, unused.is_unused) == (None, 0, True)


def test_turning_on_preempt_names_the_pods_and_the_job_that_they_are_evicted_for():
    result = reconfigured(full_with_an_urgent_job(), actions=PREEMPT)
    (low,) = result.evictions.listed
    assert (low.pod_names, low.gpus, low.action) == (("low-worker-0", "low-worker-1"), 16, "preempt")
    assert (low.evicted_for, low.falls_below_minimum, names(result.starts)) == ("research/urgent", True, ["urgent"])


def test_a_lower_cap_names_the_job_that_would_no_longer_start():
    result = edited(Scene(2).queue("default").job("big", 2), "default", capability={manifests.GPU: "8"})
    assert (names(result.no_longer_start), result.no_longer_start.gpus, result.starts.count) == (["big"], 16, 0)


def test_an_elastic_job_that_starts_anyway_is_listed_with_its_further_pods():
    scene = Scene(2).queue("default", capability={manifests.GPU: "4"}).job("elastic", 12, 1, least=1)
    result = edited(scene, "default")
    assert (names(result.starts), result.starts.pods, result.queues[0].gpus_after) == (["elastic"], 8, 12)


def test_a_start_that_depends_on_an_unchecked_rule_says_so():
    scene = Scene(1).queue("default", capability={manifests.GPU: "1"}).job("job", pod={"runtimeClassName": "kata"})
    (job,) = edited(scene, "default").starts.listed
    assert job.unchecked == "a runtime class's overhead"


def test_a_configuration_beyond_the_model_gets_a_statement_and_no_figures():
    result = reconfigured(full_with_an_urgent_job(), tiers=tiers_of(["gang", "tdm"]))
    assert "does not check the scheduler's plugin tdm" in result.not_predicted
    assert (result.queues, result.moves_anything) == ((), False)


def test_leaving_such_a_configuration_is_compared_with_the_cluster_as_it_is():
    scene = Scene(1, tiers=tiers_of(["gang", "tdm"])).queue("default").job("job")
    result = reconfigured(scene, tiers=Scene().tiers)
    (queue,) = result.queues
    assert (queue.gpus_before, queue.gpus_after, queue.share_before, names(result.starts)) == (0, 8, None, ["job"])
    assert "plugin tdm" in result.notes[0]


def test_a_scheduler_that_is_down_is_predicted_as_if_it_ran():
    scene = full_with_an_urgent_job()
    down = replace(scene.config(), is_up=False)
    result = compare((scene.state(), down), (scene.state(), replace(down, actions=tuple(PREEMPT.split(", ")))))
    assert (result.notes, result.evictions.pods) == ((module.NOT_RUNNING,), 2)


@pytest.mark.parametrize(("own", "hidden"), [("team0", "team1"), ("team1", "team0")])
def test_other_teams_are_counted_and_never_named(own, hidden):
    result = edited(three_busy_queues(reclaim=True), "q0", {own}, weight=2)
    assert (result.starts.pods, result.evictions.pods, result.evictions.count, result.queues) == (15, 15, 2, ())
    assert own in repr(result) and hidden not in repr(result) and "team2" not in repr(result)


def test_a_long_list_is_cut_and_its_totals_are_whole():
    scene = Scene(8).queue("default", capability={manifests.GPU: "0"})
    for number in range(60):
        scene.job(f"job{number}", gpus=1)
    starts = edited(scene, "default").starts
    assert (starts.count, starts.gpus, len(starts.listed), starts.unlisted) == (60, 60, 50, 10)
