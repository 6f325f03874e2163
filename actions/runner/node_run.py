"""Carries out a change of nodes, rolls it back when it fails, and reverts it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cached_property, partial
from typing import Any

from django.utils import timezone

from actions import gate, records
from actions.models import RESIZES, WAITING, State
from actions.planning.nodes import plan_nodes
from actions.planning.stops import annotate
from actions.proposals.nodes import Change
from actions.runner import last_reading
from actions.runner.base import QUIET_AFTER_FAILURE, RETRY_AFTER, LeasedRun, told, watch
from actions.runner.hosts import read_host
from actions.runner.revert_room import why_no_room
from actions.steps.base import NodeStep, Run
from actions.steps.drain import CORDONED_BY, lift_cordon
from actions.steps.gpu_requests import MoveRequestBack
from actions.steps.gpu_switch import DrainIfSwitched
from actions.store import nodes
from clusters.adapters.steps.base import Ref
from clusters.connections.connect import kube_for
from clusters.connections.models import Cluster
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.manifests import annotation, field_at
from clusters.kube.resources import NODE, POD
from clusters.nodes.reading import read_volumes
from clusters.workloads.services import observe
from clusters.workloads.snapshot import Snapshot
from core.accounts.actor import Actor
from core.db.leases import INTERRUPTIONS
from core.errors import Conflict, Unreachable
from core.options.modes import Mode

# After a pause this long, nothing more is begun on the strength of the check that came before it.
STALE_AFTER = timedelta(minutes=5)
QUIET_AFTER_REVERT = timedelta(hours=24)


class NodeRun(LeasedRun):
    def carry_out(self) -> None:
        action = self.action
        if not action.steps_begun and not self._is_cleared():
            return
        if not action.failure:
            failure = self._attempt(self._go_forward)
            if failure is None:
                return
            if not failure:
                self._finish()
                return
            with suppress(Conflict, Unreachable):
                for step in action.node_steps[action.steps_sent : action.steps_begun]:
                    step.abandon(self._context)
            self._save(failure=failure, step_began_at=None, step_waits=False)
        trouble = self._attempt(self._go_back) if self._has_changed_something else ""
        if trouble is not None and (stuck := self._attempt(self._uncordon, has_deadline=False)) is not None:
            self._fail(trouble, stuck)

    def check_revert(self) -> None:
        for step in self.action.node_undo_steps:
            if obstacle := step.obstacle(self._context):
                raise Conflict(obstacle)
        self._check_room()

    def _check_room(self) -> None:
        """Other work may have taken the GPUs that sharing freed."""
        action = self.action
        if action.kind not in nodes.SHARING:
            return
        steps, run = action.node_undo_steps, self._context
        drain = next((step.as_needed(run) for step in steps if isinstance(step, DrainIfSwitched)), None)
        resizes = [step.resize for step in steps if isinstance(step, MoveRequestBack)]
        snapshot = observe(action.cluster)
        if why := why_no_room(snapshot, read_volumes(run.kube, snapshot.objects[POD]), drain, resizes):
            raise Conflict(why)

    def revert(self) -> None:
        action, person = self.action, self._reverter
        trouble = self._attempt(self._go_back)
        if trouble is None or (stuck := self._attempt(self._uncordon, has_deadline=False)) is None:
            return
        if trouble or stuck:
            detail = f"The revert failed. {trouble} {stuck}".strip()
            state = State.FAILED if action.failure else State.DONE
            with self._committing(state=state, detail=detail, revert_requested_at=None, revert_requested_by=""):
                self._record_failure(person, "revert-failed", f"Could not revert {action.noun}. {detail}")
            return
        quiet = self._quiet(QUIET_AFTER_REVERT, "A change to it was reverted")
        with self._committing(state=State.REVERTED, detail="", in_effect=False, ended_at=timezone.now(), **quiet):
            records.record(
                person, "reverted", action, f"Reverted {action.noun}.", **records.changes(action, undone=True)
            )

    def _is_cleared(self) -> bool:
        """Plan the whole cluster afresh. True if the same steps are called for, and may start."""
        action = self.action
        try:
            snapshot = annotate(action.cluster, observe(action.cluster))
        except Unreachable as error:
            self._requeue(str(error), stop_from=timezone.now() + RETRY_AFTER)
            return False
        plan = plan_nodes(action.cluster, snapshot, checking=action)
        change = plan.change_for(action.target_uid, action.policy_uuid)
        if change is None and plan.errors:
            self._requeue(" ".join(plan.errors), stop_from=timezone.now() + RETRY_AFTER)
        elif change is None or (why := nodes.mismatch(action, change)):
            with self._committing():
                gate.withdraw(action, plan.why_not(action) if change is None else why)
        elif change.blocked_by:
            self._requeue(change.blocked_by, State.BLOCKED, blocked_by=change.blocked_by)
        elif self._has_kept_its_peaks(change, snapshot) and not self._is_held_back():
            doubt = nodes.approval_needed(action, change, nodes.wary_policies(action.cluster))
            if action.approved_at or (change.grant.mode == Mode.AUTOMATIC and not doubt):
                self._save(started_at=timezone.now(), advanced_at=timezone.now(), **nodes.described(change))
                return True
            self._requeue(doubt, State.PENDING)
        return False

    def _has_kept_its_peaks(self, change: Change, snapshot: Snapshot) -> bool:
        try:
            last_reading.confirm_peaks(self.action.cluster, change, snapshot)
        except Unreachable as error:
            self._requeue(str(error), stop_from=timezone.now() + RETRY_AFTER)
            return False
        return True

    def _attempt(self, work: Callable[[], bool], *, has_deadline: bool = True) -> str | None:
        """Why the work failed, or nothing if it is done. None if a worker is to come back to it."""
        try:
            return "" if work() else None
        except INTERRUPTIONS:
            raise
        except Exception as error:
            if self._is_final(error, self.action.step_began_at if has_deadline else None):
                return told(error)
            self._wait_out(error)
            return None

    def _go_forward(self) -> bool:
        action = self.action
        # Past the point of no return, it is better finished than left half done.
        is_under_way = self._has_changed_something and (action.step_waits or action.steps_begun == action.steps_sent)
        if action.advanced_at and timezone.now() - action.advanced_at > STALE_AFTER and not is_under_way:
            raise Conflict(f"It was held up for too long to go on without a new check. {action.detail}".strip())
        for number, step in enumerate(action.node_steps[action.steps_sent :], action.steps_sent + 1):
            self._save(steps_begun=number)
            if not self._see_through(step):
                return False
            self._save(steps_sent=number, step_began_at=None, step_waits=False)
        return True

    def _go_back(self) -> bool:
        done = self.action.undo_steps_done
        if self.action.revert_requested_at and not done and not self.action.step_began_at:
            self._check_room()
        for number, step in enumerate(self.action.node_undo_steps[done:], done + 1):
            if not self._see_through(step):
                return False
            self._save(undo_steps_done=number, step_began_at=None, step_waits=False)
        return True

    def _see_through(self, step: NodeStep) -> bool:
        began_at, waiting = self.action.step_began_at or timezone.now(), ""
        self._save(step_began_at=began_at)

        def advance() -> bool:
            nonlocal waiting
            try:
                waiting = step.advance(self._context)
            except ApiError as error:
                # Controllers write status all the time, and each such write makes ours stale.
                if error.status != 409:
                    raise
                waiting = str(error)
                return False
            self._save(step_waits=True, advanced_at=timezone.now())
            return not waiting

        if watch(advance):
            return True
        if self._is_overdue(began_at, step.deadline):
            raise Conflict(f"It gave up after {step.deadline // timedelta(minutes=1)} minutes. {waiting}")
        self._come_back(timedelta(0), waiting)
        return False

    def _uncordon(self) -> bool:
        action = self.action
        if action.kind not in RESIZES:
            lift_cordon(self._context.kube, Ref(NODE, "", action.target_name, action.target_uid), str(action.uuid))
        elif action.revert_requested_at and action.undo_steps_done < len(action.undo_steps):
            # Taking nodes back cordons them first.
            for node in self._context.kube.list(NODE):
                if field_at(node, annotation(CORDONED_BY)) == str(action.uuid):
                    lift_cordon(self._context.kube, Ref.to(NODE, node), str(action.uuid))
        return True

    def _finish(self) -> None:
        action = self.action
        lasts = action.is_owed_back or bool(action.undo_steps)
        with self._committing(state=State.DONE, detail="", in_effect=lasts, finished_at=timezone.now()):
            action.cluster.actions.filter(uuid__in=action.repays).update(in_effect=False)
            summary, changes = f"{action.title}: done. {action.reason}", records.changes(action)
            policy = Actor.policy(action.policy_name)
            records.record(policy, "done", action, summary, reversible=action.is_revertible, **changes)

    def _fail(self, trouble: str, stuck: str) -> None:
        action = self.action
        parts = [action.failure]
        if trouble:
            parts.append(f"Rolling it back failed too, so check {action.target} by hand. {trouble}")
        elif self._has_changed_something:
            parts.append("It was rolled back." if action.undo_steps else "What it had begun cannot be taken back.")
        if stuck:
            parts.append(f"The node could not be uncordoned. {stuck}")
        why = " ".join(parts)
        quiet = self._quiet(QUIET_AFTER_FAILURE, "A change to it failed")
        # A node that its provider has been told to remove is owed back, however long it takes to go.
        lasts = bool(trouble) or (action.is_owed_back and self._has_changed_something)
        with self._committing(state=State.FAILED, detail=why, in_effect=lasts, finished_at=timezone.now(), **quiet):
            self._record_failure(Actor.policy(action.policy_name), "failed", f"{action.title}: failed. {why}")
            if action.kind in nodes.SHARING:
                others = action.cluster.actions.filter(policy_uuid=action.policy_uuid, kind__in=nodes.SHARING)
                for other in others.filter(state__in=WAITING):
                    gate.withdraw(other, f"{action.target} could not be reconfigured, so no other node is touched.")

    def _quiet(self, span: timedelta, because: str) -> dict[str, Any]:
        until = timezone.now() + span
        return {"quiet_until": until, "quiet_because": f"{because}, so it is left alone until {records.when(until)}."}

    @property
    def _has_changed_something(self) -> bool:
        action = self.action
        return any(step.may_have_lasted(action.memory) for step in action.node_steps[: action.steps_begun])

    @cached_property
    def _context(self) -> Run:
        action, memory = self.action, dict(self.action.memory)

        def remember(key: str, value: Any) -> None:
            self._save(memory=action.memory | {key: value})
            memory[key] = value

        kube, host_named = kube_for(action.cluster), partial(read_host, action.cluster)
        # Once it has ended, its steps are only asked about a revert.
        is_revert = action.revert_requested_at is not None or action.state != State.RUNNING
        agreed = bool(action.approved_at), is_revert, action.losses, action.workload_uids
        return Run(str(action.uuid), kube, _kube_of, host_named, memory, remember, *agreed)


def _kube_of(name: str) -> KubeClient:
    if (cluster := Cluster.objects.filter(name=name).first()) is None:
        raise Conflict(f"The cluster {name}, which manages these nodes, is no longer connected.")
    return kube_for(cluster)
