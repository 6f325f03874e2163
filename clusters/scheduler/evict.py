"""The preempt action, which evicts within a queue, and the reclaim action, which evicts across queues."""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import cached_property, cmp_to_key

from clusters.scheduler.allocate import signature
from clusters.scheduler.amounts import PODS, SLACK, add, within
from clusters.scheduler.hosts import Host
from clusters.scheduler.session import Job, Session, Status, Task
from clusters.scheduler.shares import Account
from clusters.scheduler.victims import Victims


class _Action:
    def __init__(self, session: Session, name: str) -> None:
        self.session, self.name = session, name
        self.config, self.shares, self.hosts = session.config, session.shares, session.hosts
        self.victims = Victims(session, name)
        self._starving = (self.config.tiers_with("enableJobStarving", "priority", "gang") or [[]])[0]
        # The nodes on which eviction has been found not to help, for pods of one kind. Evictions only use up victims.
        self.useless: dict[object, int] = defaultdict(int)
        # The session's version when a gang of one kind failed.
        self.failed_at: dict[object, int] = {}

    def is_starving(self, job: Job) -> bool:
        has = job.placed + job.count[Status.PIPELINED] + (0 if self.config.since(8) else job.pending_without_requests)
        pods = len(job.tasks) - job.count[Status.ABSENT] + job.gang.succeeded
        return bool(self._starving) and all(
            has < (job.gang.min_member if p == "gang" else pods) for p in self._starving
        )

    def lines(self, *, all_waiting: bool = False) -> dict[Account, list[Job]]:
        """The jobs that may evict, by queue, with both in their order."""
        lines: dict[Account, list[Job]] = defaultdict(list)
        for job in sorted(self.session.ready_for_actions(), key=self.session.order):
            if job.account and (all_waiting or self.is_starving(job)):
                lines[job.account].append(job)
        return {account: lines[account] for account in sorted(lines, key=cmp_to_key(self.shares.compare))}

    def serve(self, job: Job) -> None:
        """Keeps the evictions only if they make room for the gang's whole minimum."""
        session, tasks = self.session, job.pending()
        like = signature(job, tasks), job.gang.priority
        if self.failed_at.get(like) == session.version:
            return
        # Once a pod fails and nothing has changed, its replicas fail too.
        failed = None
        for task in tasks:
            if not self.is_starving(job):
                break
            attempt = task.shape, task.nominated, task.member.may_evict, len(session.moves)
            if attempt != failed and not self.make_room(task):
                failed = attempt
        if session.is_pipelined(job):
            session.commit()
        else:
            session.undo()
            self.failed_at[like] = session.version

    def make_room(self, task: Task) -> bool:
        raise NotImplementedError

    def may_evict(self, task: Task) -> bool:
        return task.member.may_evict or not self.config.since(11)

    def victims_on(self, host: Host, task: Task, candidates: list[Task]) -> list[Task] | None:
        """None if evicting all that the plugins offer would not make room."""
        victims = self.victims.among(candidates, task)
        if not victims and not self.config.since(8):
            return None
        for name, amount in task.shape.needs.items():
            missing = amount - host.future.get(name, 0)
            if missing >= SLACK and missing >= sum(one.shape.needs.get(name, 0) for one in victims) + SLACK:
                return None
        return victims

    def evict(self, victim: Task, task: Task) -> None:
        self.session.move(victim, Status.RELEASING, victim.host, task.job, self.name)

    def pipeline(self, task: Task, host: Host, moves_before: int) -> None:
        has_evicted = len(self.session.moves) > moves_before
        self.session.move(task, Status.PIPELINED, host, None, self.name if has_evicted else "")


class _Preempt(_Action):
    def run(self) -> None:
        session = self.session
        # What gang and drf offer on a node also depends on other nodes.
        is_local = not any("gang" in tier or "drf" in tier for tier in self.victims.tiers)
        for kind, nodes in session.too_few_victims.items():
            session.too_few_victims[kind] = nodes & ~session.changed_nodes if is_local else 0
        session.changed_nodes = 0
        for jobs in self.lines().values():
            for job in jobs:
                self.serve(job)
            # Then each may evict its own pods. Pods that fit without that get their node here, gang or not.
            for job in jobs:
                for task in job.pending():
                    if not self.make_room(task, own_pods=True):
                        if self.config.since(15):
                            self.session.undo()
                        self.session.commit()
                        break
                    self.session.commit()

    def make_room(self, task: Task, *, own_pods: bool = False) -> bool:
        session, job, shape = self.session, task.job, task.shape
        # From v1.13 a pod evicts only once.
        if not self.may_evict(task) or (task.nominated and self.config.since(13)):
            return False
        nodes = self.hosts.with_gpus_for(shape) if self.config.since(8) and self._has_share(task) else 0
        if own_pods:
            nodes |= sum({one.host.bit for one in job.tasks if one.host and one.status >= Status.BOUND})
        else:
            needs_lower = all("priority" in tier for tier in self.victims.tiers)
            for priority, used in session.nodes_used[job.account].items():
                nodes |= 0 if needs_lower and priority >= job.gang.priority else used
        kind = (job if own_pods or job.placed else job.account, job.gang.priority, shape, own_pods)
        nodes &= self.hosts.allowed(shape) & ~self.useless[kind]
        nodes &= ~session.too_few_victims[kind] | session.changed_nodes
        for host in self.hosts.by_score(shape, nodes) if nodes else ():
            victims = self.victims_on(host, task, list(self._candidates(host, task, own_pods)))
            kept = len(session.moves)
            if victims is None:
                self.useless[kind] |= 0 if kept else host.bit
                session.too_few_victims[kind] |= 0 if kept else host.bit
                continue
            for victim in self.victims.in_order(victims, task):
                if self._has_share(task) and shape.fits(host.future):
                    break
                self.evict(victim, task)
            if self._has_share(task) and shape.fits(host.future):
                self.pipeline(task, host, kept)
                return True
            # Older versions keep these evictions, which count towards the queue's share on the next node.
            if self.config.since(15):
                session.undo(kept)
                self.useless[kind] |= 0 if kept else host.bit
        return False

    def _has_share(self, task: Task) -> bool:
        assert task.job.account
        if self.config.since(9):
            return self.shares.can_take(task.job.account, task.shape.counted)
        return not self.shares.is_full(task.job.account)

    def _candidates(self, host: Host, task: Task, own_pods: bool) -> Iterator[Task]:
        is_old = not self.config.since(8)
        for one in host.tasks:
            if one.job.account is not task.job.account or (one.job is task.job) != own_pods:
                continue
            if not (one.member.may_be_evicted or (is_old and own_pods)):
                continue
            if is_old:
                is_candidate = one.status == Status.RUNNING and not one.shape.is_empty
            else:
                is_placed = one.status in (Status.BOUND, Status.RUNNING)
                is_candidate = is_placed and (one.shape.is_empty or not task.shape.is_empty)
            if is_candidate:
                yield one


class _Reclaim(_Action):
    def run(self) -> None:
        if not self.config.since(14):
            self._pod_by_pod()
            return
        for account, jobs in self.lines().items():
            if not self.shares.is_full(account):
                for job in jobs:
                    self.serve(job)

    def _pod_by_pod(self) -> None:
        """Older versions evict for each pod at once, whether or not its gang can start."""
        session, checks_starving = self.session, self.config.since(11)
        lines = self.lines(all_waiting=not checks_starving)
        tasks = {job: deque(job.pending()) for jobs in lines.values() for job in jobs}
        heaps = {account: [(session.order(job), job) for job in jobs] for account, jobs in lines.items()}
        while heaps:
            account = min(heaps, key=cmp_to_key(self.shares.compare))
            job = heapq.heappop(heaps[account])[1] if heaps[account] and not self.shares.is_full(account) else None
            task = (
                tasks[job].popleft() if job and tasks[job] and (self.is_starving(job) or not checks_starving) else None
            )
            # Any of these ends the whole queue's turn.
            if job is None or task is None or (self.may_evict(task) and not self._is_entitled(task)):
                del heaps[account]
                continue
            goes_on = not self.may_evict(task) or self.make_room(task)
            session.commit()
            if goes_on:
                heapq.heappush(heaps[account], (session.order(job), job))

    @cached_property
    def _lending(self) -> int:
        return self.victims.nodes_to_reclaim()

    def make_room(self, task: Task) -> bool:
        if not self.may_evict(task) or not self._is_entitled(task):
            return False
        shape, counts_idle = task.shape, self.config.since(14)
        kind = task.job.account, shape
        nodes = self._lending | (self.hosts.with_gpus_for(shape) if counts_idle else 0)
        nodes &= self.hosts.allowed(shape) & ~self.useless[kind]
        for host in self.hosts.each(nodes, shuffled=True):
            kept = len(self.session.moves)
            candidates = self._candidates(host, task.job.account)
            if not candidates or (victims := self.victims_on(host, task, candidates)) is None:
                self.useless[kind] |= 0 if kept else host.bit
                continue
            # Older versions evict as much as the pod needs, and at least one pod, however much is idle.
            freed = dict(host.future) if counts_idle else {}
            for victim in self.victims.in_order(victims, task) if self.config.since(9) else victims:
                if freed and within(shape.counted, freed):
                    break
                self.evict(victim, task)
                add(freed, victim.shape.needs)
            if within(shape.counted, freed):
                self.pipeline(task, host, kept if counts_idle else len(self.session.moves))
                return True
        return False

    def _is_entitled(self, task: Task) -> bool:
        account, counted, config, shares = task.job.account, task.shape.counted, self.config, self.shares
        assert account
        if not config.since(11) and not shares.can_take(account, counted):
            return False
        if not self._is_limited:
            return True
        if not shares.is_open(account):
            return False
        if shares.plugin == "proportion":
            return not config.since(11) or shares.stays_within(account, account.deserved, counted)
        if not config.since(10):
            return not within(account.deserved, account.held)
        if not config.since(13, 1):
            return shares.stays_within(account, account.deserved, counted)
        held, deserved = account.held, account.deserved
        # It is enough to stay within what it deserves of one resource.
        return (not config.since(15) or shares.stays_within(account, account.limit, counted)) and any(
            held.get(name, 0) + amount < deserved.get(name, 0) + SLACK
            for name, amount in counted.items()
            if name != PODS
        )

    @cached_property
    def _is_limited(self) -> bool:
        return bool(self.config.using("enablePreemptive", self.shares.plugin))

    def _candidates(self, host: Host, own: Account | None) -> list[Task]:
        return [
            task
            for task in host.tasks
            if task.status == Status.RUNNING and task.member.may_be_evicted
            if (account := task.job.account) and account is not own and account.queue.reclaimable
        ]


def preempt(session: Session) -> None:
    _Preempt(session, "preempt").run()


def reclaim(session: Session) -> None:
    _Reclaim(session, "reclaim").run()
