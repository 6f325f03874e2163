"""What each queue may use: the proportion and capacity plugins."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from clusters.scheduler.amounts import (
    CPU_AND_MEMORY,
    PODS,
    SLACK,
    Amounts,
    add,
    at_least,
    beyond,
    capped,
    is_empty,
    largest_share,
    scaled,
    summed,
    within,
)
from clusters.scheduler.config import Config
from clusters.scheduler.state import Queue

ROOT = "root"
UNLIMITED = 2.0**63
# Volcano has no such limit. Each round hands out a part of what is left, so little remains after this many.
MOST_ROUNDS = 300


class Standing(NamedTuple):
    """What a queue holds, compared with what it deserves."""

    # Its priority, the part of its share that it holds, whether it deserves nothing, its age and its name.
    order: tuple[int, float, bool, str, str]
    # In some resource, and in all of them.
    is_over: bool
    is_full: bool


@dataclass(eq=False, slots=True)
class Account:
    """A queue while the model runs."""

    queue: Queue
    guarantee: Amounts
    cap: Amounts
    # Itself, and then its ancestors if the capacity plugin's hierarchy is on.
    lineage: list["Account"] = field(default_factory=list)
    children: list["Account"] = field(default_factory=list)
    # With its descendants'.
    held: Amounts = field(default_factory=dict)
    # What its own pods request, with or without a node.
    asked: Amounts = field(default_factory=dict)
    # Its cap, or what the other queues' guarantees leave if that is less.
    limit: Amounts = field(default_factory=dict)
    deserved: Amounts = field(default_factory=dict)
    has_gangs: bool = False
    # None after a change.
    standing: Standing | None = None


class Shares:
    def __init__(self, queues: Mapping[str, Queue], total: Amounts, config: Config) -> None:
        self.config, self.total = config, total
        self.plugin = next((name for name in ("proportion", "capacity") if name in config.plugins), "")
        self.is_tree = self.plugin == "capacity" and config.is_hierarchical("capacity") and config.since(11)
        if self.is_tree and ROOT not in queues:
            queues = {**queues, ROOT: Queue(ROOT)}
        self.accounts = {name: _account(queue) for name, queue in queues.items()}
        # The queue that makes the tree invalid. The capacity plugin then refuses everything.
        self.invalid = ""
        # Older versions panic when the guarantees do not fit.
        self.crashes = False
        self.limits_pods = bool(config.using("enabledAllocatable", self.plugin))
        self.checks_state = bool(self.plugin) and config.since(12)
        self._orders = bool(config.using("enableQueueOrder", self.plugin))
        self._skips_full = bool(config.using("enabledOverused", "proportion"))
        self._slack = 0 if config.since(10) else SLACK
        self._divided: list[Amounts] | None = None
        if self.is_tree:
            self._build_tree()
        elif self.plugin:
            self._set_flat_limits()

    def open(self) -> None:
        """At the start of a cycle."""
        busy = [account for account in self.accounts.values() if account.has_gangs]
        if self.is_tree:
            self.invalid = self.invalid or next((one.queue.name for one in busy if one.children), "")
        elif self._divided != [one.asked for one in busy]:
            self._divided = [dict(one.asked) for one in busy]
            for account, deserved in self.deserved_for({one: one.asked for one in busy}).items():
                account.deserved = deserved
        for account in self.accounts.values():
            account.standing = None
            # A parent's share stays as it is for the whole cycle.
            if account.children:
                self.standing(account)

    def deserved_for(self, asked: Mapping[Account, Amounts]) -> dict[Account, Amounts]:
        """What these queues would deserve if they asked for this much, and no other queue had any gang."""
        if self.plugin == "proportion":
            return self._by_weight(asked)
        if self.is_tree or not self.plugin:
            return {account: account.deserved for account in asked}
        found = {}
        for account, wanted in asked.items():
            deserved = capped(scaled(account.queue.deserved), account.limit)
            if not self.config.since(12):
                deserved = {name: min(amount, wanted.get(name, 0)) for name, amount in deserved.items()}
            found[account] = at_least(deserved, account.guarantee)
        return found

    def standing(self, account: Account) -> Standing:
        if account.standing is None:
            is_last = self.plugin == "capacity" and self.config.since(14) and is_empty(account.deserved)
            share = 1 if is_last else largest_share(account.held, account.deserved)
            priority = account.queue.priority if self.config.since(10) else 0
            order = (-priority, share, is_last) if self._orders else (0, 0, False)
            is_over, is_full = not within(account.held, account.deserved), within(account.deserved, account.held)
            account.standing = Standing((*order, account.queue.created_at, account.queue.name), is_over, is_full)
        return account.standing

    def compare(self, one: Account, other: Account) -> int:
        """Negative if `one` is served first."""
        mine: tuple[object, ...] = self.standing(one).order
        theirs: tuple[object, ...] = self.standing(other).order
        if self.is_tree:
            # Leaves are compared by the shares of the ancestors at which their paths part.
            pairs = zip(reversed(one.lineage), reversed(other.lineage), strict=False)
            left, right = next((pair for pair in pairs if pair[0] is not pair[1]), (one, other))
            mine = (mine[0], *self.standing(left).order[1:3], *mine[3:])
            theirs = (theirs[0], *self.standing(right).order[1:3], *theirs[3:])
        return -1 if mine < theirs else 1

    def is_full(self, account: Account) -> bool:
        return self._skips_full and self.standing(account).is_full

    def is_open(self, account: Account) -> bool:
        return not self.invalid and (account.queue.state == "Open" or not self.checks_state)

    def can_take(self, account: Account, counted: Amounts, pods: int = 1) -> bool:
        if not self.limits_pods:
            return True
        if self.plugin == "proportion":
            return self.is_open(account) and self.stays_within(account, account.deserved, counted, pods)
        return self.is_open(account) and all(self.stays_within(a, a.limit, counted, pods) for a in account.lineage)

    def stays_within(self, account: Account, limit: Amounts, counted: Amounts, pods: int = 1) -> bool:
        for name, amount in counted.items():
            is_checked = name != PODS or self._slack
            if is_checked and account.held.get(name, 0) + amount * pods > limit.get(name, 0) + self._slack:
                return False
        return True

    def _set_flat_limits(self) -> None:
        guaranteed = summed(account.guarantee for account in self.accounts.values())
        self.crashes = not self.config.since(9, 1) and not within(guaranteed, self.total)
        left = beyond(self.total, guaranteed)
        for account in self.accounts.values():
            account.limit = capped(add(dict(left), account.guarantee), account.cap)
            if account.queue.capability and not self.config.since(8):
                # A cap on any device is a cap of zero on the others. A cap on none ignores their guarantees.
                caps_devices = bool(account.cap.keys() - CPU_AND_MEMORY)
                for name in account.limit.keys() - account.cap.keys() - {*CPU_AND_MEMORY}:
                    account.limit[name] = 0 if caps_devices else UNLIMITED

    def _by_weight(self, asked: Mapping[Account, Amounts]) -> dict[Account, Amounts]:
        deserved: dict[Account, Amounts] = {account: {} for account in asked}
        wanting, remaining = list(asked), dict(self.total)
        for _ in range(MOST_ROUNDS):
            weights, before, unmet = sum(account.queue.weight for account in wanting), remaining, []
            given: Amounts = {}
            for account in wanting:
                old, wanted, part = deserved[account], asked[account], account.queue.weight / weights
                new = {
                    name: min(old.get(name, 0) + before.get(name, 0) * part, account.limit.get(name, 0), amount)
                    for name, amount in wanted.items()
                }
                deserved[account] = new = at_least(new, account.guarantee)
                add(given, beyond(new, old))
                if new != old and not within(wanted, new):
                    unmet.append(account)
            self.crashes |= not self.config.since(12) and not within(given, before)
            wanting, remaining = unmet, beyond(before, given)
            if not wanting or is_empty(remaining) or remaining == before:
                break
        return deserved

    def _build_tree(self) -> None:
        root = self.accounts[ROOT]
        for name, account in self.accounts.items():
            while (last := account.lineage[-1]) is not root:
                parent = self.accounts.get(last.queue.parent or ROOT)
                if parent is None or parent in account.lineage:
                    self.invalid = name
                    break
                account.lineage.append(parent)
            if len(account.lineage) > 1:
                account.lineage[1].children.append(account)
            account.deserved = scaled(account.queue.deserved)
        if self.invalid:
            return
        if self.config.since(14, 2):
            root.limit = root.cap = root.cap or dict.fromkeys(self.total, UNLIMITED)
        else:
            root.limit = root.cap = root.deserved = self.total
        root.guarantee = summed(child.guarantee for child in root.children)
        parents = [root]
        for parent in parents:
            self._divide_among(parent, parent.children)
            parents += [child for child in parent.children if child.children]

    def _divide_among(self, parent: Account, children: Iterable[Account]) -> None:
        guaranteed = summed(child.guarantee for child in children)
        is_valid = within(guaranteed, parent.guarantee)
        for child in children:
            is_valid &= within(child.cap, parent.cap)
            child.cap = {name: parent.cap[name] for name in CPU_AND_MEMORY if name in parent.cap} | child.cap
            child.limit = capped(add(beyond(parent.limit, guaranteed), child.guarantee), child.cap)
            deserved = child.deserved if self.config.since(13) else capped(child.deserved, child.limit)
            child.deserved = at_least(deserved, child.guarantee)
        is_valid &= within(summed(child.deserved for child in children), parent.deserved)
        if not is_valid and not self.config.since(14):
            self.invalid = self.invalid or parent.queue.name


def _account(queue: Queue) -> Account:
    # To Volcano, a cap of no CPU or no memory is no cap.
    cap = {name: amount for name, amount in scaled(queue.capability).items() if amount or name not in CPU_AND_MEMORY}
    account = Account(queue, scaled(queue.guarantee), cap)
    account.lineage.append(account)
    return account
