"""The enqueue action: Volcano admits a gang by its minResources, if its queue and the cluster have room for them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cmp_to_key
from typing import NamedTuple

from clusters.scheduler.amounts import CPU_AND_MEMORY, PODS, SLACK, Amounts, add, beyond
from clusters.scheduler.session import Job, Session
from clusters.scheduler.shares import Account


class Refusal(NamedTuple):
    # None for the whole cluster.
    account: Account | None
    resource: str
    limit: float
    # In use or reserved.
    used: float


class Reservations:
    """What is in use or reserved at the start of a cycle, and what is admitted after that."""

    def __init__(self, session: Session) -> None:
        self.session, config = session, session.config
        self.tiers = config.tiers_with("enableJobEnqueued", "overcommit", session.shares.plugin)
        self.in_queue: dict[Account, Amounts] = defaultdict(dict)
        # The admitted gangs that hold less than their minResources.
        self.holders: list[Job] = []
        self._checks_all = not config.since(10)
        factor = config.argument("overcommit", "overcommit-factor", 1.2)
        self.cluster_limit = add({}, session.total, factor if factor >= 1 else 1.2)
        self.in_cluster = add(dict(session.total), session.hosts.idle, -1)
        for account in session.shares.accounts.values():
            self.in_queue[account] = dict(account.held)
        for job in session.jobs:
            # Most jobs run, and hold exactly their minimum.
            is_plain = not job.placed if job.phase == "Pending" else job.phase == "Running" and job.held == job.exact
            if job.account and not is_plain:
                self._count(job, job.account)

    def admit(self, job: Job) -> bool:
        """The first tier with a plugin that has a say decides alone."""
        assert job.account
        if job.minimum is None:
            return True
        for plugin in self.tiers[0] if self.tiers else ():
            is_queue = plugin != "overcommit"
            if (is_queue and not self.session.shares.is_open(job.account)) or any(self.refusals(job, plugin)):
                return False
            # This stays counted for the cycle, even if a later plugin refuses.
            for account in job.account.lineage if is_queue else ():
                add(self.in_queue[account], job.minimum)
        add(self.in_cluster, job.minimum)
        return True

    def refusals(self, job: Job, plugin: str) -> Iterator[Refusal]:
        assert job.account
        minimum = job.minimum or {}
        for account in (None,) if plugin == "overcommit" else job.account.lineage:
            used, limits = (self.in_queue[account], account.limit) if account else (self.in_cluster, self.cluster_limit)
            # Older versions also refuse for a resource that the gang does not need.
            for name in used | minimum if self._checks_all else minimum:
                asked, limit = minimum.get(name, 0), limits.get(name, 0)
                if self._checks_all:
                    is_over = used.get(name, 0) + asked >= limit + SLACK and (name in limits or not account)
                else:
                    is_over = bool(asked) and used.get(name, 0) + asked > limit
                if is_over and name != PODS:
                    yield Refusal(account, name, limit, used.get(name, 0))

    def _count(self, job: Job, own: Account) -> None:
        config, minimum, held = self.session.config, job.minimum or {}, job.held
        reserved: Amounts = {}
        if job.phase == "Inqueue":
            reserved = minimum
        elif job.phase == "Running" and job.placed - job.gang.succeeded >= job.gang.min_member:
            reserved = beyond(minimum, held)
            if not config.since(14, 3):
                # These versions mix up units here, so that a running gang reserves no devices.
                reserved = {name: reserved.get(name, 0) for name in CPU_AND_MEMORY}
        if any(reserved.values()):
            self.holders.append(job)
            add(self.in_cluster, reserved)
            reserved = beyond(minimum, held) if held and config.since(15) else reserved
        # What a gang holds beyond its minimum could be evicted, so it does not count.
        if held and (
            config.since(9, 1) or all(held.get(name, 0) > minimum.get(name, 0) for name in {*held, *CPU_AND_MEMORY})
        ):
            reserved = add(dict(reserved), beyond(held, minimum), -1)
        for account in own.lineage:
            add(self.in_queue[account], reserved)


def enqueue(session: Session) -> None:
    waiting: dict[Account, list[Job]] = defaultdict(list)
    for job in session.active:
        if job.phase == "Pending" and job.account:
            waiting[job.account].append(job)
    if not waiting:
        return
    reservations = Reservations(session)
    # Admitting changes no queue's share, so one queue's gangs all go before the next queue's.
    for account in sorted(waiting, key=cmp_to_key(session.shares.compare)):
        for job in sorted(waiting[account], key=session.order):
            if reservations.admit(job):
                admit(session, job)


def admit(session: Session, job: Job) -> None:
    job.phase = "Inqueue"
    session.admitted[job] = None
    session.changes += 1
