from datetime import timedelta

import pytest
from django.utils import timezone

from actions.models import Action
from clusters.connections.services import clear_alarm, update_cluster
from core.accounts.actor import Actor
from core.audit.models import Entry
from core.options.models import Options
from portal.sandbox import manifests
from recycling.services import update_strategy
from tests.support.work import busy_until

OPS = Actor.system("ops")


def set_options(**fields):
    Options.objects.filter(pk=Options.current().pk).update(**fields)


def states():
    return dict(Action.objects.exclude(state="withdrawn").values_list("target_name", "state"))


def test_the_budget_goes_to_the_longest_idle_first_and_comes_back_after_15_minutes(work, pipeline):
    for name, hours in {"a": 1.4, "b": 2.6, "c": 2.0}.items():
        work.start(name, use={"compute": busy_until(hours)})
    set_options(max_automatic_stops=2)
    pipeline.strategy(mode="automatic")
    pipeline.run_pass()
    pipeline.execute()
    pipeline.run_pass()
    pipeline.execute()
    assert states() == {"a": "blocked", "b": "done", "c": "done"}
    assert "limit of 2 automatic stops" in pipeline.action("a").detail

    Action.objects.filter(target_name="b").update(finished_at=timezone.now() - timedelta(minutes=15))
    pipeline.execute()
    assert work.replicas("a") == 0


def test_a_person_can_approve_past_the_budget(work, pipeline):
    work.start()
    set_options(max_automatic_stops=0)
    pipeline.strategy(mode="automatic")
    assert pipeline.stop().state == "done"


@pytest.mark.parametrize(("idle", "busy", "alarm"), [(3, 2, True), (3, 3, False), (4, 0, False)])
def test_over_half_of_at_least_five_raises_the_alarm(work, pipeline, idle, busy, alarm):
    for number in range(idle + busy):
        work.start(f"app-{number}", use={"compute": 0 if number < idle else 70})
    pipeline.strategy(mode="automatic", notice_minutes=30)
    pipeline.run_pass()
    assert list(states().values()) == ["pending" if alarm else "scheduled"] * idle
    assert Entry.objects.filter(event="cluster.alarm-raised").exists() == alarm


def test_recommendations_raise_the_alarm_only_once_they_turn_automatic(work, pipeline):
    set_options(alarm_min_workloads=3)
    work.start("job", manifests.job)
    work.start("a")
    work.start("b")
    pipeline.strategy(mode="automatic", notice_minutes=30, scope="training_job", name="jobs")
    advice = pipeline.strategy(mode="recommend", notice_minutes=30)
    for _ in range(2):
        pipeline.run_pass()
        assert states() == {"job": "scheduled", "a": "recommended", "b": "recommended"}

    Action.objects.update(created_at=timezone.now() - timedelta(days=1))
    update_strategy(OPS, advice, mode="automatic")
    pipeline.run_pass()
    assert set(states().values()) == {"pending"}


def test_clearing_the_alarm_lets_the_same_candidates_go_ahead_with_notice(work, pipeline):
    set_options(alarm_min_workloads=2)
    work.start("a")
    work.start("b")
    strategy = pipeline.strategy(mode="automatic", notice_minutes=30)
    pipeline.run_pass()
    pipeline.execute()
    assert (states(), work.events()) == ({"a": "pending", "b": "pending"}, [])

    clear_alarm(OPS, pipeline.cluster)
    pipeline.run_pass()
    assert (states(), len(work.events())) == ({"a": "scheduled", "b": "scheduled"}, 2)
    update_strategy(OPS, strategy, notice_minutes=0)
    pipeline.run_pass()
    pipeline.execute()
    assert states() == {"a": "done", "b": "done"}


@pytest.mark.parametrize("where", ["everywhere", "in this cluster"])
@pytest.mark.parametrize("after_release", [False, True])
def test_the_pause_switch_blocks_stops_until_it_is_off(work, pipeline, where, after_release):
    def pause(on):
        if where == "everywhere":
            set_options(automation_paused=on)
        else:
            update_cluster(OPS, pipeline.cluster, automation_paused=on)

    work.start()
    pipeline.strategy(mode="automatic")
    pause(not after_release)
    pipeline.run_pass()
    pause(True)
    pipeline.execute()
    assert (states(), work.replicas()) == ({"app": "blocked"}, 1)
    assert where in pipeline.action().detail

    pause(False)
    pipeline.execute()
    assert work.replicas() == 0
