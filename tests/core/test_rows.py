import pytest
from django.utils import timezone

from actions.models import Action
from clusters.connections.models import Cluster
from clusters.workloads.models import Workload
from core.db import bulk_write
from tests.support.actions import make_action


@pytest.mark.main_job
def test_changes_write_each_rows_own_values_and_keep_what_others_saved(db, monkeypatch):
    monkeypatch.setattr(bulk_write, "BATCH", 2)
    east, west = (Cluster.objects.create(name=name) for name in ("east", "west"))
    *changed, untouched = (make_action(east) for _ in range(4))
    now, changes = timezone.now(), bulk_write.Changes()
    wanted = [
        {"cluster_id": west.pk, "reason": text, "evidence": {"pods": [text, None, 0.1]}, "gpus": 90 + number}
        | {"idle_since": now}
        for number, text in enumerate(["100% %s", "'); --", 'é"\\'])
    ]
    Action.objects.update(detail="Saved meanwhile.")

    for action, fields in zip(changed, wanted, strict=True):
        changes.set(action, fields)
    changes.save()

    stored = Action.objects.filter(detail="Saved meanwhile.").order_by("pk").values(*wanted[0])
    assert list(stored) == [*wanted, {name: getattr(untouched, name) for name in wanted[0]}]


@pytest.mark.main_job
@pytest.mark.parametrize("value", [-(2**31), 2**31 - 1])
def test_changes_take_both_ends_of_a_priority(db, value):
    row, changes = Workload.objects.create(cluster=Cluster.objects.create(name="east")), bulk_write.Changes()

    changes.set(row, {"priority_value": value})
    changes.save()

    assert Workload.objects.get().priority_value == value
