"""A failed stop says that its change was taken back only if that is true."""

import pytest

from actions.models import Action
from actions.runner.stops import StopHandler
from actions.steps.base import to_json
from clusters.adapters.steps.base import Ref
from clusters.adapters.steps.stops import Delete, SetField
from clusters.kube.resources import JOB, POD

SUSPEND = SetField(Ref(JOB, "team", "train", "1"), ("spec", "suspend"), None, True)
DELETE = Delete(Ref(POD, "team", "train-0", "2"))


@pytest.mark.parametrize(
    ("steps", "sent", "remark"),
    [
        ([DELETE], 0, ""),
        ([DELETE], 1, "What it had deleted cannot be brought back."),
        ([SUSPEND], 1, "The change was taken back."),
        ([SUSPEND, DELETE], 1, "The change was taken back."),
    ],
)
def test_a_deletion_is_never_called_taken_back(steps, sent, remark):
    handler = StopHandler(Action(steps=to_json(steps), steps_sent=sent), save=lambda **fields: None)
    assert handler.result_of_rollback(None, None) == (False, remark)
