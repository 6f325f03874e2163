import json
import signal
from datetime import timedelta

import pytest
from django.utils import timezone

from actions.models import Action
from tests.support import wait_until


def state_of(action):
    action.refresh_from_db()
    return action.state


def names(listed):
    return sorted(action["target"]["name"] for action in listed)


def test_the_list_holds_the_open_actions_unless_told_otherwise(gpuportal, plant):
    waiting = plant("waiting", irreversible_because="It is a bare pod.")
    plant("held", state="blocked", namespace="vision")
    plant("old", state="done")

    header, held, row = gpuportal("actions", "list").out.splitlines()

    assert header.split()[:4] == ["ID", "STATE", "CLUSTER", "TARGET"] and "vision/held" in held
    assert row.split()[:6] == [str(waiting.uuid)[:8], "pending", "apart", "Deployment", "research/waiting", "2"]
    assert row.endswith("Cannot be undone.")
    assert names(gpuportal.json("actions", "list", "--all")) == ["held", "old", "waiting"]
    assert names(gpuportal.json("actions", "list", "--state", "done", "--state", "blocked")) == ["held", "old"]
    assert gpuportal("actions", "list", "-q", "-w", "research").out == f"{waiting.uuid}\n"


def test_every_filter_reaches_the_portal(gpuportal, plant):
    wanted = plant("app", namespace="vision", mode="recommend", policy_name="Nightly")
    plant("other")

    for option in ["--name=app", "-nvision", "--mode=recommend", "--search=night", f"--policy={wanted.policy_uuid}"]:
        assert names(gpuportal.json("actions", "list", option)) == ["app"], option
    assert gpuportal.json("actions", "list", "--cluster", "another") == []
    assert "Cannot order by colour" in gpuportal("actions", "list", "--ordering", "colour", code=1).err


def test_the_list_goes_through_every_page(gpuportal, plant):
    plant(*(f"app-{number}" for number in range(1001)))

    assert len(set(gpuportal("actions", "list", "-q").out.split())) == 1001


def test_text_from_the_portal_cannot_steer_the_terminal(gpuportal, plant):
    text = "a\x1b[2J\x9b1m\r\n\u202eb"
    action = plant(text, state="done", policy_name=text, detail=text, reason=text, comment=text)

    listed, shown = gpuportal("actions", "list", "--all").out, gpuportal("actions", "show", action.uuid).out
    refused = gpuportal("actions", "approve", action.uuid, code=5).err
    as_json = gpuportal("actions", "show", action.uuid, "--json").out

    for output in (listed, shown, refused):
        assert r"a\x1b[2J\x9b1m\r\n\u202eb" in output and output.replace("\n", "").isprintable()
    assert as_json.isascii() and json.loads(as_json)["reason"] == text


def test_a_prefix_must_match_exactly_one_action_or_nothing_is_decided(gpuportal, plant):
    first = plant("first", uuid="abcd1111-0000-4000-8000-000000000000")
    plant("closed", uuid="abcd2222-0000-4000-8000-000000000000", state="withdrawn")

    assert "2 actions start with abcd" in gpuportal("actions", "approve", "abcd1", "abcd", code=2).err
    assert "starts with ffff" in gpuportal("actions", "approve", "abcd1", "ffff", code=4).err
    assert state_of(first) == "pending"
    assert "Idle for 5 h." in gpuportal("actions", "show", "ABCD1111-00").out


def test_several_are_decided_at_once_and_a_conflict_does_not_hold_up_the_rest(gpuportal, plant):
    over, one, two = plant("over", state="withdrawn"), plant("one"), plant("two")

    ids = [over.uuid, one.uuid, str(one.uuid)[:8], two.uuid]
    ended = gpuportal("actions", "approve", *ids, "--comment", "Plus utilisé", "--json", code=5)

    assert names(json.loads(ended.out)) == ["one", "two"]
    assert ended.err.count("Error") == 1 and f"{str(over.uuid)[:8]}: The stop of" in ended.err
    assert (state_of(one), state_of(two), one.comment) == ("scheduled", "scheduled", "Plus utilisé")


def test_an_action_is_snoozed_and_rejected(gpuportal, plant):
    action = plant("app")

    assert "hours: Snooze for more than 0" in gpuportal("actions", "snooze", action.uuid, "--hours=100", code=1).err
    assert "Snoozed until" in gpuportal("actions", "snooze", action.uuid, "--hours=1.5").out
    gpuportal("actions", "reject", action.uuid)

    assert state_of(action) == "rejected"
    assert timedelta(hours=1) < action.snoozed_until - timezone.now() < timedelta(hours=1.5)


def test_roles_hold_on_the_command_line(gpuportal, plant, people, token_of):
    own, foreign = plant("own"), plant("foreign", namespace="vision")
    member = {"GPUPORTAL_TOKEN": token_of(people.member)}

    assert "Your role may not" in gpuportal("actions", "approve", own.uuid, env=member, code=3).err
    gpuportal("actions", "show", foreign.uuid, env=member, code=4)
    assert state_of(own) == "pending"


def test_waiting_has_a_limit_and_leaves_the_decision_in_place(gpuportal, plant):
    action = plant("app")

    ended = gpuportal("actions", "approve", action.uuid, "--wait", "--timeout=0.1", code=8)

    assert "Still scheduled after 0.1 s" in ended.err and state_of(action) == "scheduled"


def test_waiting_tells_of_an_action_that_is_withdrawn(gpuportal, plant):
    action = plant("app")
    process = gpuportal.start("actions", "approve", action.uuid, "--wait")
    wait_until(lambda: state_of(action) == "scheduled")

    Action.objects.update(state="withdrawn", detail="It is busy again.")

    assert "It is withdrawn, not done. It is busy again." in gpuportal.finish(process, code=7).err


def test_ctrl_c_ends_the_wait(gpuportal, plant):
    action = plant("app")
    process = gpuportal.start(
        "actions", "approve", action.uuid, "--wait", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    assert b"Waiting up to 300 s" in process.stderr.readline()

    process.send_signal(signal.SIGINT)

    gpuportal.finish(process, code=130)
    assert state_of(action) == "scheduled"


def test_a_workload_is_stopped_and_resumed(gpuportal, work, pipeline):
    work.start()
    pipeline.strategy()
    pipeline.run_pass()
    action = pipeline.action()
    assert "Set spec.replicas" in gpuportal("actions", "show", action.uuid).out

    for verb, state, replicas in [("approve", "done", 0), ("revert", "reverted", 1)]:
        process = gpuportal.start("actions", verb, str(action.uuid)[:8], "--wait", "--json")
        assert b"Accepted" in process.stderr.readline()
        pipeline.execute()

        assert [one["state"] for one in json.loads(gpuportal.finish(process).out)] == [state]
        assert work.replicas() == replicas


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["approve"], "Missing argument"),
        (["approve", "../me"], "is not an action's UUID"),
        (["approve", "1"], "first 4 characters"),
        (["snooze", "abcd", "--hours=nan"], "not a number above 0"),
        (["list", "--all", "--state=done"], "not both"),
        (["list", "--workspace="], "it is empty"),
    ],
)
def test_wrong_usage_is_told_before_any_call(signed_out, arguments, message):
    assert message in signed_out("actions", *arguments, code=2).err
