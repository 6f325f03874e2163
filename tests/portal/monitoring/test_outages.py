"""Approvers' channels hear of an outage once, after ten minutes, and of its end."""

from datetime import timedelta

import pytest
from django.utils import timezone

from actions.notifications.models import Channel, Delivery
from clusters.connections.models import Cluster
from portal.monitoring.outages import announce_outages

PASSES = ["Passes in east are failing", "Passes in east work again"]
METRICS = ["Metrics in east are failing", "Metrics in east work again"]


@pytest.fixture
def minutes(people, time_machine):
    """Plays a pass a minute: `.` works, `x` fails, `m` has no metrics, and `-` never runs. Returns all titles."""
    time_machine.move_to(timezone.now(), tick=False)
    east = Cluster.objects.create(name="east", prometheus_url="http://prometheus.test")
    Channel.objects.create(name="approvers")
    Channel.objects.create(name="research", workspace=people.research)

    def play(passes):
        for one in passes:
            time_machine.shift(timedelta(minutes=1))
            if one != "-":
                failed = {"state": "failed", "errors": ["east does not answer."]}
                east.passes.create(finished_at=timezone.now(), **failed if one == "x" else {"state": "done"})
            if one in ".m":
                Cluster.objects.update(observed_at=timezone.now(), metrics_error="No answer." * (one == "m"))
            announce_outages()
        return list(Delivery.objects.order_by("pk").values_list("title", flat=True))

    return play


@pytest.mark.parametrize(
    ("passes", "told"),
    [
        ("x" * 10 + "." + "x" * 10 + ".", []),
        ("m" * 10 + "." + "m" * 10 + ".", []),
        ("." + "-" * 10 + ".", []),
        ("x" * 11, PASSES[:1]),
        ("x" * 14 + "..", PASSES),
        ("." + "-" * 11 + ".", PASSES),
        ("m" * 14 + "..", METRICS),
        ("m" * 11 + "x" * 11 + "m.", [METRICS[0], *PASSES, METRICS[1]]),
        ("m" + "x" * 11 + ".", PASSES),
    ],
)
def test_what_is_told(minutes, passes, told):
    assert minutes(passes) == told
    assert not Delivery.objects.exclude(channel__name="approvers").exists()


def test_a_cluster_without_prometheus_has_no_outage_of_metrics(minutes):
    Cluster.objects.update(prometheus_url="")
    assert minutes("m" * 12) == []


def test_a_channel_that_is_turned_on_during_an_outage_hears_of_it(minutes):
    Channel.objects.update(enabled=False)
    assert minutes("x" * 12) == []
    Channel.objects.update(enabled=True)
    assert minutes("x") == PASSES[:1] and "east does not answer." in Delivery.objects.get().body
