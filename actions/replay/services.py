from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction

from actions.replay.engine.comparison import hours_of
from actions.replay.kinds import REPLAY_KINDS
from actions.replay.models import PERIOD_CHOICES, UNFINISHED, Replay
from core.accounts.actor import Actor
from core.audit import services as audit
from core.audit.audited_edits import Problems
from core.db.leases import enqueue_on_commit
from core.errors import Conflict

RUN_REPLAY = "core.replay.tasks.run_replay"
USUAL_THRESHOLDS = (2, 5, 10)
USUAL_DURATIONS_HOURS = (2, 6, 12, 24, 48)
MOST_THRESHOLDS, MOST_DURATIONS = 5, 8
SHORTEST_HOURS = 0.001
MOST_UNFINISHED = 5


@transaction.atomic
def request_replay(
    actor: Actor,
    policy_type: str,
    *,
    policy: UUID | None = None,
    draft: dict[str, Any] | None = None,
    days: int | None = None,
    thresholds: Sequence[float] | None = None,
    durations_hours: Sequence[float] | None = None,
) -> Replay:
    """Queue a replay of a saved `policy`, a `draft`, or an edit of both. The policy's own setting is included."""
    actor.require_admin()
    if (kind := REPLAY_KINDS.get(policy_type)) is None:
        raise ValidationError({"policy_type": f"Give one of {', '.join(sorted(REPLAY_KINDS))}."})
    saved = kind.find(policy) if policy else None
    if policy and saved is None:
        raise ValidationError({"policy": f"There is no such {kind.label}."})
    if saved is None and draft is None:
        raise ValidationError({"policy": "Give the UUID of a saved policy, a draft, or both."})
    tried = kind.read(saved, draft)
    own_threshold, own_hours = tried.policy.rule.compute_below, hours_of(tried.policy.rule.duration)
    thresholds = _with_own(own_threshold, USUAL_THRESHOLDS if thresholds is None else thresholds)
    durations_hours = _with_own(own_hours, USUAL_DURATIONS_HOURS if durations_hours is None else durations_hours)
    days = _period_for(tried.policy.rule.duration) if days is None else days
    _check(days, thresholds, durations_hours, own_hours)
    if Replay.objects.filter(state__in=UNFINISHED).count() >= MOST_UNFINISHED:
        raise Conflict(f"{MOST_UNFINISHED} replays are waiting or running already. Try again when one has finished.")
    replay = Replay.objects.create(
        policy_type=policy_type,
        policy_name=tried.policy.name,
        policy_uuid=policy,
        policy_version=saved.version if saved else None,
        definition=tried.definition,
        days=days,
        thresholds=thresholds,
        durations_hours=durations_hours,
        requested_by=actor.name,
    )
    audit.record(actor, "requested", _subject(replay), f"Asked for a replay of {replay.policy_name} over {days} days.")
    enqueue_on_commit(RUN_REPLAY, replay.pk)
    return replay


def repeat_replay(actor: Actor, replay: Replay, **settings: Any) -> Replay:
    """Replay the same definition over the latest days. A deleted policy is replayed as a draft."""
    saved = replay.policy_uuid and REPLAY_KINDS[replay.policy_type].find(replay.policy_uuid)
    # If the policy was edited since, replay the saved version. Otherwise the form would later lose that edit.
    draft = None if saved and saved.version != replay.policy_version else replay.definition
    return request_replay(actor, replay.policy_type, policy=saved.uuid if saved else None, draft=draft, **settings)


@transaction.atomic
def delete_replay(actor: Actor, replay: Replay) -> None:
    """A worker that is running the replay stops at its next progress report."""
    actor.require_admin()
    if Replay.objects.filter(pk=replay.pk).delete()[0]:
        audit.record(actor, "deleted", _subject(replay), f"Deleted a replay of {replay.policy_name}.")


def _with_own(own: float, others: Sequence[float]) -> list[float]:
    return sorted({own, *map(float, others)})


def _check(days: int, thresholds: list[float], durations_hours: list[float], own_hours: float) -> None:
    problems = Problems()
    if days not in dict(PERIOD_CHOICES):
        raise ValidationError({"days": "Give 7 or 14."})
    if len(thresholds) > MOST_THRESHOLDS:
        problems.add("thresholds", f"Give at most {MOST_THRESHOLDS}, the policy's own among them.")
    if not all(0 < percent <= 100 for percent in thresholds):
        problems.add("thresholds", "Give percentages above 0 and up to 100.")
    if len(durations_hours) > MOST_DURATIONS:
        problems.add("durations_hours", f"Give at most {MOST_DURATIONS}, the policy's own among them.")
    if own_hours >= 24 * days:
        problems.add("days", f"The policy's duration does not fit into a replay of {days} days.")
    elif not all(hours == own_hours or SHORTEST_HOURS <= hours < 24 * days for hours in durations_hours):
        problems.add("durations_hours", f"Give from {SHORTEST_HOURS} hours to less than the {days} days replayed.")
    problems.raise_any()


def _period_for(duration: timedelta) -> int:
    """Choose 7 days, unless the duration would fill too much of them."""
    return 7 if duration <= timedelta(days=3) else 14


def _subject(replay: Replay) -> audit.Subject:
    return audit.Subject("replay", replay.uuid, replay.policy_name)
