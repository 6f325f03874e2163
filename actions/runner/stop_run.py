"""Carries out the stop of a workload, or its revert."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from actions import gate, records
from actions.models import State
from actions.notices import link_to, post_event
from actions.planning.stops import Planners, annotate
from actions.proposals.schedules import parse_wake
from actions.runner import last_reading, resumes
from actions.runner.base import QUIET_AFTER_FAILURE, RETRY_AFTER, LeasedRun, told, watch
from actions.runner.effects import Effects
from actions.store import evidence
from actions.store.stops import doubts, mismatch
from clusters.pods.pod import gpus_in_words
from clusters.workloads.services import observe
from clusters.workloads.snapshot import Workload
from core.accounts.actor import Actor
from core.db.leases import INTERRUPTIONS
from core.errors import Conflict, Unreachable
from core.options.modes import Mode

logger = logging.getLogger(__name__)


class StopRun(LeasedRun):
    def carry_out(self) -> None:
        action = self.action
        if action.failure:
            self._give_up(action.failure)
            return
        try:
            effects = Effects(action)
            if self._recover(effects) or self._send(effects):
                self._confirm_stop(effects)
        except INTERRUPTIONS:
            raise
        except Conflict as error:
            self._give_up(str(error), withdrawn=not action.steps_sent)
        except Exception as error:
            if self._is_final(error, action.started_at):
                self._give_up(told(error))
            elif action.steps_begun:
                self._wait_out(error)
            else:
                self._requeue(str(error), stop_from=timezone.now() + RETRY_AFTER)

    def _recover(self, effects: Effects) -> bool:
        """Find out what an earlier attempt wrote. True if that was everything."""
        action = self.action
        if action.steps_begun > action.steps_sent:
            if effects.was_sent(effects.steps[action.steps_sent]):
                self._save(steps_sent=action.steps_begun)
            elif not action.steps_sent:
                effects.clear_marks()
        # Half-stopped, it can no longer be judged as a whole, and nothing is sent on the strength of an old check.
        if 0 < action.steps_sent < len(effects.steps):
            raise Conflict("It was interrupted between two steps.")
        return bool(action.steps_sent)

    def _send(self, effects: Effects) -> bool:
        cleared = self._check_again()
        if cleared is None:
            return False
        checked, read_at = cleared
        for number, step in enumerate(effects.steps, 1):
            self._save(steps_begun=number, started_at=self.action.started_at or timezone.now())
            # What cannot be taken back is better finished than left half done.
            effects.send(step, checked, read_at if number == 1 or self.action.undoable else None)
            self._save(steps_sent=number)
        return True

    def _check_again(self) -> tuple[Workload, datetime] | None:
        """Plan afresh for this one workload. If the stop may go ahead, returns it and when it was last seen idle."""
        action = self.action
        snapshot = observe(action.cluster, "" if action.needed_by else action.namespace)
        alone = tuple(workload for workload in snapshot.workloads if workload.uid == action.target_uid)
        # Whether a waiting job needs it depends on the whole cluster.
        judged = snapshot if action.needed_by else replace(snapshot, workloads=alone)
        snapshot, plan = Planners(action.cluster).plan(annotate(action.cluster, judged), narrow=not action.needed_by)
        proposal = plan.proposal_for(action.target_uid, action.policy_uuid)
        if proposal is None:
            workload = alone[0] if alone else None
            if outages := doubts(action, workload, snapshot, plan):
                raise Unreachable(" ".join(outages))
            raise Conflict(plan.why_not(workload))
        if why := mismatch(action, proposal):
            raise Conflict(why)
        read_at = snapshot.taken_at
        if proposal.is_due:
            read_at = last_reading.confirm_idle(action.cluster, proposal, snapshot.taken_at)
        if self._is_held_back():
            return None
        if not proposal.is_due:
            self._requeue("", stop_from=max(proposal.stop_from or snapshot.taken_at, timezone.now() + RETRY_AFTER))
        elif not action.approved_at and (action.cluster.alarm_raised_at or proposal.policy.mode != Mode.AUTOMATIC):
            self._requeue("", state=State.PENDING)
        else:
            self._save(
                reason=proposal.reason,
                needed_in=proposal.needed_by[0],
                needed_by=proposal.needed_by[1],
                evidence=evidence.gather(proposal, snapshot.usage, action.evidence),
                wake_at=parse_wake(action.wake_schedule).next_after(timezone.now()) if action.wake_schedule else None,
                pod_uids=[pod.uid for pod in proposal.workload.pods],
                node_names=sorted({pod.node for pod in proposal.workload.pods if pod.node}),
            )
            return proposal.workload, read_at
        return None

    def _confirm_stop(self, effects: Effects) -> None:
        action = self.action
        if not watch(lambda: effects.is_seen() or effects.was_overridden()):
            if self._is_overdue(action.started_at):
                raise Conflict("Its pods were still running 10 minutes after the change. Is its controller up?")
            self._come_back(timedelta(0), "Waiting for its pods to go.")
            return
        with self._committing(state=State.DONE, detail="", in_effect=True, finished_at=timezone.now()):
            freed = f", freeing {gpus_in_words(action.gpu_cards)}" if action.gpus else ""
            summary = f"Stopped {action.target}{freed}. {action.reason}"
            policy = Actor.policy(action.policy_name)
            records.record(policy, "done", action, summary, reversible=action.undoable, **records.changes(action))
        way_back = f"To resume it: {link_to(action)}" if action.undoable else link_to(action)
        if action.wake_at:
            way_back = f"It is resumed at {records.when(action.wake_at)}. {way_back}"
        post_event(action, "IdleStopped", f"Stopped by the policy {action.policy_name}. {action.reason} {way_back}")
        # If this fails, the next pass finds the resume.
        with suppress(Unreachable):
            if effects.was_overridden():
                resumes.accept_resume(action, effects)

    def _give_up(self, why: str, *, withdrawn: bool = False) -> None:
        """Take back what was written, so that a controller which wakes up later doesn't act on it."""
        action, left_behind = self.action, False
        if action.steps_begun:
            # This shows that the lease is still ours, and has the next worker go on backwards if this one dies.
            self._save(failure="" if withdrawn else why)
            try:
                effects = Effects(action)
                effects.recall()
                if action.undoable:
                    effects.undo()
                left_behind = not watch(effects.is_undone)
                if not left_behind:
                    effects.clear_marks()
            except Exception as error:
                if not self._is_final(error, action.started_at):
                    self._wait_out(error)
                    return
                logger.warning("Could not roll back %s", action, exc_info=True)
                left_behind = bool(action.steps_sent)
        if withdrawn and not left_behind:
            with self._committing():
                gate.withdraw(action, why)
            return
        now = timezone.now()
        if action.steps_sent:
            why += " What had been changed is still in place." if left_behind else " The change was taken back."
        quiet = f"Stopping it failed, and is not tried again before {records.when(now + QUIET_AFTER_FAILURE)}."
        with self._committing(
            state=State.FAILED,
            detail=why,
            in_effect=left_behind,
            finished_at=now,
            quiet_until=now + QUIET_AFTER_FAILURE,
            quiet_because=quiet,
        ):
            self._record_failure(Actor.policy(action.policy_name), "failed", f"Could not stop {action.target}. {why}")

    def revert(self) -> None:
        action = self.action
        person = self._reverter
        try:
            effects = Effects(action)
            if effects.target_is_gone():
                raise Conflict("It has been deleted or replaced.")
            effects.undo()
            if not watch(effects.is_undone):
                if not self._is_overdue(action.revert_requested_at):
                    self._come_back(timedelta(0), "Waiting for its controller to resume it.")
                    return
                effects.recall()
                raise Conflict("Its controller did not resume it within 10 minutes.")
            if effects.still_holds():
                raise Conflict("It no longer carries this action's mark, so it is left as it is.")
            effects.clear_marks()
        except INTERRUPTIONS:
            raise
        except Exception as error:
            if not self._is_final(error, action.revert_requested_at):
                self._wait_out(error)
                return
            detail = f"The revert failed. {told(error)}"
            with self._committing(state=State.DONE, detail=detail, revert_requested_at=None, revert_requested_by=""):
                self._record_failure(person, "revert-failed", f"Could not resume {action.target}. {detail}")
            return
        with self._committing(state=State.REVERTED, detail="", in_effect=False, ended_at=timezone.now()):
            records.record(
                person, "reverted", action, f"Resumed {action.target}.", **records.changes(action, undone=True)
            )
        post_event(action, "IdleStopReverted", f"Resumed by {person.name}.")
