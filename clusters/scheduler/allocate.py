"""The allocate and backfill actions, and Kubernetes' own scheduler."""

import heapq
from collections import Counter, defaultdict, deque
from functools import cmp_to_key

from clusters.scheduler.amounts import Amounts, add, largest_share
from clusters.scheduler.enqueue import admit
from clusters.scheduler.hosts import Host
from clusters.scheduler.session import Job, Session, Status, Task
from clusters.scheduler.shares import Account
from clusters.scheduler.state import KUBERNETES


class _Allocator:
    def __init__(self, session: Session) -> None:
        self.session, self.shares = session, session.shares
        self.tasks: dict[Job, deque[Task]] = {}
        # By namespace before v1.8, and then by queue: a heap of jobs.
        self.lines: dict[str, dict[Account, list[tuple[object, Job]]]] = defaultdict(lambda: defaultdict(list))
        self.failed_roles: dict[Job, set[str]] = defaultdict(set)
        # A sweep is many gangs that ask for the same. This has the session's version when one of them did not fit.
        self.failed_at: dict[object, int] = {}
        for job in session.ready_for_actions():
            if job.account and (tasks := deque(task for task in job.pending() if not task.shape.is_empty)):
                self.tasks[job] = tasks
                namespace = "" if session.config.since(8) else job.gang.namespace
                heapq.heappush(self.lines[namespace][job.account], (session.order(job), job))

    def by_queue(self) -> None:
        lines, key = self.lines[""], cmp_to_key(self.shares.compare)
        accounts = {account.queue.name: account for account in lines}
        heap = sorted((key(account), name) for name, account in accounts.items())
        while heap:
            account = accounts[heapq.heappop(heap)[1]]
            if lines[account] and not self.shares.is_full(account):
                # The queue stays first until one of its gangs gets something.
                version = self.session.version
                while lines[account] and version == self.session.version:
                    self._serve_next(lines[account])
                heapq.heappush(heap, (key(account), account.queue.name))

    def by_namespace(self) -> None:
        """v1.7 picks a namespace first: the one that holds least if drf is on, and otherwise by name."""
        session = self.session
        held: dict[str, Amounts] = defaultdict(dict)
        is_fair = bool(session.config.using("enableNamespaceOrder", "drf"))
        for job in session.jobs if is_fair else ():
            add(held[job.gang.namespace], job.held)
        heap = sorted((largest_share(held[name], session.total), name) for name in self.lines)
        while heap:
            name = heapq.heappop(heap)[1]
            lines = self.lines[name]
            if accounts := [account for account, line in lines.items() if line and not self.shares.is_full(account)]:
                line = lines[min(accounts, key=cmp_to_key(self.shares.compare))]
                job = line[0][1]
                add(held[name], job.held, -is_fair)
                self._serve_next(line)
                heapq.heappush(heap, (largest_share(add(held[name], job.held, is_fair), session.total), name))

    def _serve_next(self, line: list[tuple[object, Job]]) -> None:
        """A gang gets its minimum in one turn, and each further pod in a turn of its own."""
        session, job = self.session, heapq.heappop(line)[1]
        tasks = self.tasks[job]
        like = None
        if not session.is_ready(job):
            if self._cannot_start(job, tasks):
                return
            like = signature(job, tasks)
        if like and self.failed_at.get(like) == session.version:
            return
        goes_on = self._place(job, tasks)
        if session.is_ready(job):
            session.commit()
            if tasks and goes_on:
                heapq.heappush(line, (session.order(job), job))
        elif session.is_pipelined(job):
            session.commit(bind=False)
        else:
            session.undo()
            self.failed_at[like] = session.version

    def _cannot_start(self, job: Job, tasks: deque[Task]) -> bool:
        """A quick test for a gang of equal pods, which saves placing some of them and undoing that."""
        assert job.account
        shape, hosts = tasks[0].shape, self.session.hosts
        if not self.session.waits_for_whole_gangs or any(task.shape is not shape for task in tasks):
            return False
        missing = job.gang.min_member - job.placed - job.count[Status.PIPELINED] - job.pending_without_requests
        if not self.shares.can_take(job.account, shape.counted, max(missing, 1)):
            return True
        nodes = hosts.with_gpus_for(shape)
        return (
            nodes.bit_count() < missing and shape.room((host.future for host in hosts.each(nodes)), missing) < missing
        )

    def _place(self, job: Job, tasks: deque[Task]) -> bool:
        """Returns whether the job may have another turn."""
        session, failed = self.session, self.failed_roles[job]
        assert job.account
        while tasks:
            task = tasks.popleft()
            role = task.member.role
            if not self.shares.can_take(job.account, task.shape.counted) or (role and role in failed):
                continue
            if host := self._nominated(task) or session.hosts.best(task.shape):
                session.move(task, Status.ALLOCATED if task.shape.fits(host.idle) else Status.PIPELINED, host)
                if session.is_ready(job):
                    break
            elif not session.config.since(10):
                return False
            else:
                failed.add(role)
                if not self._may_do_without(job, role):
                    break
        return True

    def _nominated(self, task: Task) -> Host | None:
        host, config = task.nominated, self.session.config
        return (
            host
            if host and config.since(12) and task.shape.fits(host.future if config.since(14) else host.idle)
            else None
        )

    def _may_do_without(self, job: Job, role: str) -> bool:
        if job.gang.min_member == len(job.tasks):
            return False
        if not job.min_by_role:
            return True
        placed = Counter(task.member.role for task in job.tasks if Status.ALLOCATED <= task.status <= Status.RUNNING)
        return placed[role] >= job.min_by_role.get(role, 0)


def signature(job: Job, tasks: "deque[Task] | list[Task]") -> object:
    """Equal for gangs that fare the same. One that already holds something is like no other."""
    if job.count[Status.PENDING] < len(job.tasks) or job.gang.succeeded:
        return job
    pods = tuple((task.shape, task.member.role, task.member.may_evict, task.nominated) for task in tasks)
    return job.account, job.gang.min_member, len(job.tasks), tuple(job.min_by_role.items()), pods


def allocate(session: Session) -> None:
    if "enqueue" not in session.config.actions:
        for job in session.active:
            if job.phase == "Pending" and job.account:
                admit(session, job)
    allocator = _Allocator(session)
    if session.config.since(8):
        allocator.by_queue()
    else:
        allocator.by_namespace()


def backfill(session: Session) -> None:
    """Places the pods that request nothing."""
    for task in session.tentative if session.config.since(9) else ():
        if task.shape.is_empty and task.status == Status.PIPELINED:
            session.set(task, Status.PENDING, None)
    for job in session.ready_for_actions():
        if not job.pending_without_requests:
            continue
        for task in job.pending():
            if task.shape.is_empty and (host := session.hosts.best(task.shape)):
                session.move(task, Status.ALLOCATED, host)
        session.commit(bind=session.is_ready(job))


def place_others(session: Session) -> None:
    """Kubernetes' scheduler takes pods one by one, by priority, and knows no queues or gangs."""
    tasks = [task for job in session.active if job.gang.scheduler == KUBERNETES for task in job.pending()]
    for task in sorted(tasks, key=lambda task: (-task.member.priority, task.member.created_at)):
        if (host := session.hosts.best(task.shape)) and task.shape.fits(host.idle):
            session.move(task, Status.ALLOCATED, host)
            session.commit()
