"""Which pods the plugins let Volcano evict, and in which order."""

import heapq
from collections.abc import Iterator, Sequence
from functools import cmp_to_key, reduce
from operator import and_, or_

from clusters.scheduler.amounts import CPU_AND_MEMORY, PODS, SLACK, Amounts, add, largest_share, within
from clusters.scheduler.session import Job, Session, Task
from clusters.scheduler.shares import Account

# drf takes shares that are this close to be equal.
SHARE_SLACK = 1e-6


class Victims:
    """For one action, `preempt` or `reclaim`."""

    def __init__(self, session: Session, action: str) -> None:
        self.session, self.config, self.shares = session, session.config, session.shares
        if action == "preempt":
            self.tiers = self.config.tiers_with("enablePreemptable", "priority", "gang", "conformance", "drf")
        else:
            self.tiers = self.config.tiers_with("enableReclaimable", "gang", "conformance", self.shares.plugin)
        self._offers = {
            "priority": self._lower_priority,
            "gang": self._above_minimum,
            "conformance": self._not_critical,
            "drf": self._larger_share,
            "proportion": self._above_weight,
            "capacity": self._above_deserved,
        }

    def among(self, candidates: list[Task], taker: Task) -> list[Task]:
        """A tier in which one plugin offers nothing is no veto: the next tier decides alone."""
        if self.session.random:
            self.session.random.shuffle(candidates)
        has_begun = False
        for tier in self.tiers if candidates else ():
            victims: list[Task] = []
            for plugin in tier:
                if not (offered := self._offers[plugin](candidates, taker)):
                    victims = []
                    break
                # From v1.11, two plugins with no pod in common leave the choice to the next plugin.
                is_first = not victims if self.config.since(11) else not has_begun
                victims, has_begun = offered if is_first else [task for task in victims if task in offered], True
            if victims:
                return victims
        return []

    def nodes_to_reclaim(self) -> int:
        """On the other nodes, each tier has a plugin that offers nothing to `reclaim`."""
        session, everywhere = self.session, (1 << len(self.session.hosts.all)) - 1
        spare = (task for job in session.jobs if job.placed > job.gang.min_member for task in job.tasks)
        over = (used for one, used in session.nodes_used.items() if one and self.shares.standing(one).is_over)
        nodes = {
            "gang": reduce(or_, (task.host.bit for task in spare if task.host), 0),
            "proportion": reduce(or_, (bits for used in over for bits in used.values()), 0),
        }
        return reduce(or_, (reduce(and_, (nodes.get(name, everywhere) for name in tier)) for tier in self.tiers), 0)

    def in_order(self, victims: Sequence[Task], taker: Task) -> Iterator[Task]:
        """The reverse of the order in which they would be placed. Each eviction may change the order of the rest."""
        session = self.session

        def compare(one: Task, other: Task) -> int:
            mine, theirs = one.job.account, other.job.account
            if mine and theirs and mine is not theirs:
                nearer = _shared_ancestors(theirs, taker) - _shared_ancestors(mine, taker)
                return nearer or -self.shares.compare(mine, theirs)
            key = session.rank if self.config.since(15) else session.order
            return -1 if (key(one.job), one.order) > (key(other.job), other.order) else 1

        order = cmp_to_key(compare)
        heap = [(order(task), place) for place, task in enumerate(victims)]
        heapq.heapify(heap)
        while heap:
            yield victims[heapq.heappop(heap)[1]]

    def _lower_priority(self, candidates: list[Task], taker: Task | None) -> list[Task]:
        assert taker
        job, priority = taker.job, taker.member.priority
        return [
            task
            for task in candidates
            if (task.member.priority < priority if task.job is job else task.job.gang.priority < job.gang.priority)
        ]

    def _above_minimum(self, candidates: list[Task], taker: Task | None) -> list[Task]:
        spare: dict[Job, int] = {}
        offered = []
        for task in candidates:
            spare[task.job] = spare.get(task.job, task.job.placed - task.job.gang.min_member) - 1
            if spare[task.job] >= 0:
                offered.append(task)
        return offered

    def _not_critical(self, candidates: list[Task], taker: Task | None) -> list[Task]:
        return [task for task in candidates if not task.member.is_critical]

    def _larger_share(self, candidates: list[Task], taker: Task | None) -> list[Task]:
        assert taker
        total, left = self.session.total, {task.job: dict(task.job.held) for task in candidates}
        least = largest_share(add(dict(taker.job.held), taker.shape.counted), total) - SHARE_SLACK
        return [
            task for task in candidates if largest_share(add(left[task.job], task.shape.counted, -1), total) >= least
        ]

    def _above_weight(self, candidates: list[Task], taker: Task | None) -> list[Task]:
        offered, standing = [], self.shares.standing
        over = [task for task in candidates if task.job.account and standing(task.job.account).is_over]
        for task, account, held in _with_queues(over):
            is_smaller = taker and not self.config.since(11) and not within(taker.shape.counted, held)
            if not is_smaller and not within(held, account.deserved):
                add(held, task.shape.counted, -1)
                offered.append(task)
        return offered

    def _above_deserved(self, candidates: list[Task], taker: Task | None) -> list[Task]:
        if self.shares.invalid:
            return []
        if taker and self.config.since(15):
            candidates = list(self.in_order(candidates, taker))
        offered = []
        for task, account, held in _with_queues(candidates):
            needs, deserved = task.shape.counted, account.deserved
            if not within(account.guarantee, add(dict(held), needs, -1)):
                continue
            if self.config.since(14):
                if taker and not (needs.keys() & taker.shape.counted.keys()) - {PODS}:
                    continue
                named = [name for name in needs if deserved.get(name, 0) >= SLACK]
                is_over = not named or any(held[name] > deserved[name] for name in named)
            else:
                # A queue that deserves only GPUs is over in CPU as soon as it runs anything.
                named = [name for name, amount in deserved.items() if amount or self.config.since(12, 3)]
                is_over = not within({name: held.get(name, 0) for name in (*named, *CPU_AND_MEMORY)}, deserved)
            if is_over:
                add(held, needs, -1)
                offered.append(task)
        return offered


def _with_queues(tasks: list[Task]) -> Iterator[tuple[Task, Account, Amounts]]:
    """Each with its queue, and a copy of what the queue holds. The tasks of one queue share the copy."""
    held: dict[Account, Amounts] = {}
    for task in tasks:
        account = task.job.account
        assert account
        if account not in held:
            held[account] = dict(account.held)
        yield task, account, held[account]


def _shared_ancestors(account: Account, taker: Task) -> int:
    assert taker.job.account
    return len(set(account.lineage[1:]) & set(taker.job.account.lineage[1:]))
