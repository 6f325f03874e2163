"""Finds actions and plugins that are each valid, but do not work together."""

from itertools import groupby
from typing import Any

from policies.scheduling.volcano.arguments import split_names
from policies.scheduling.volcano.catalog import GPU_MODES, OFF_BY_DEFAULT, Release
from policies.scheduling.volcano.report import Report
from policies.scheduling.volcano.structure import PluginEntry, plugins_of

_ACTIONS = ("actions",)
_WITHOUT = {
    "predicates": "Without predicates, taints, node selectors and affinity are not checked.",
    "gang": "Without gang, a job's pods start one by one instead of all together or not at all.",
}


class CombinationCheck:
    def __init__(self, config: dict[str, Any], release: Release, report: Report) -> None:
        self.release, self.report = release, report
        self.actions = split_names(config.get("actions"))
        self.plugins = [plugin for plugin in plugins_of(config) if plugin.name in release.plugins]
        self.named = {plugin.name: plugin for plugin in reversed(self.plugins)}

    def check(self) -> None:
        self.essentials()
        self.shares()
        self.admission()
        self.devices()
        if "preempt" in self.actions:
            self.preempt()
        if "reclaim" in self.actions:
            self.reclaim()

    def is_on(self, plugin: PluginEntry, flag: str) -> bool:
        value = plugin.entry.get(flag)
        if plugin.name == "drf" and flag == "enableReclaimable" and not self.is_on(plugin, "enableHierarchy"):
            return False
        return self.release.honours(plugin.name, flag) and (flag not in OFF_BY_DEFAULT if value is None else value)

    def tiers_with(self, flag: str) -> list[dict[str, PluginEntry]]:
        """List the plugins that take part in a decision, tier by tier."""
        taking_part = [plugin for plugin in self.plugins if self.is_on(plugin, flag)]
        return [{one.name: one for one in tier} for _, tier in groupby(taking_part, lambda plugin: plugin.tier)]

    def essentials(self) -> None:
        if self.actions and "allocate" not in self.actions:
            self.report.refuse(_ACTIONS, "Without allocate, no pod that requests resources is ever placed.")
        if "enqueue" not in self.actions:
            self.report.warn(
                _ACTIONS,
                "Without enqueue, jobs are admitted unchecked: overcommit does nothing, "
                "and actions before allocate skip new jobs.",
            )
        if "backfill" not in self.actions:
            self.report.warn(_ACTIONS, "Without backfill, pods that request no resources are never placed.")
        for name, consequence in _WITHOUT.items():
            if name not in self.named:
                self.report.warn(None, consequence)
        if (predicates := self.named.get("predicates")) and not self.is_on(predicates, "enablePredicate"):
            # From 1.12 the plugin's step for volumes fails without the check that comes before it.
            fails = self.release.minor >= 12 and predicates.arguments.get("predicate.VolumeBindingEnable") is not False
            outcome = (
                f"{self.release} places no pod" if fails else "taints, node selectors and affinity are not checked"
            )
            self.report.warn(predicates.at, f"With enablePredicate: false on predicates, {outcome}.")

    def shares(self) -> None:
        proportion, capacity = self.named.get("proportion"), self.named.get("capacity")
        if proportion and capacity:
            problem = "proportion and capacity can't be used together: both sets of limits would apply. Keep one."
            self.report.refuse(max(proportion.at, capacity.at), problem)
        if not proportion and not capacity:
            self.report.warn(None, "Without proportion or capacity, queues' weights and limits are not enforced.")
        for plugin in self.plugins:
            if proportion and plugin.name == "drf" and self.is_on(plugin, "enableHierarchy"):
                problem = "drf with enableHierarchy conflicts with proportion. Remove one of them."
                self.report.refuse((*plugin.at, "enableHierarchy"), problem)

    def admission(self) -> None:
        overcommit, shares = self.named.get("overcommit"), self.named.get("proportion") or self.named.get("capacity")
        if overcommit and shares and overcommit.tier != shares.tier and "enqueue" in self.actions:
            first, later = sorted((overcommit, shares), key=lambda plugin: plugin.tier)
            if self.is_on(first, "enableJobEnqueued") and self.is_on(later, "enableJobEnqueued"):
                problem = f"Once {first.name} admits a job, {later.name} is not asked. Put them in one tier."
                self.report.warn(later.at, problem)

    def devices(self) -> None:
        modes = [(plugin, key) for key, plugin in gpu_modes_on(self.plugins, self.release).items()]
        if len(modes) > 1:
            plugin, key = modes[-1]
            names = " and ".join(key for _, key in modes)
            self.report.refuse((*plugin.at, "arguments", key), f"{names} together make the scheduler exit. Keep one.")
        if "deviceshare" in self.named and "predicates" not in self.named:
            problem = "deviceshare needs predicates. Without it, pods are placed but are given no GPU."
            self.report.refuse(self.named["deviceshare"].at, problem)

    def preempt(self) -> None:
        tiers = self.tiers_with("enablePreemptable")
        if not tiers:
            self.report.warn(_ACTIONS, "preempt never evicts, because no plugin is enabled to choose victims.")
            return
        if not self.tiers_with("enableJobStarving"):
            self.report.warn(
                _ACTIONS, "preempt never evicts, because it needs priority or gang to select the jobs that evict."
            )
            return
        for tier in tiers:
            if "gang" in tier and "priority" in tier:
                self.report.warn(
                    tier["gang"].at,
                    "gang helps to choose victims, so this tier preempts nothing from a job that needs all of "
                    "its pods. Set enablePreemptable: false on gang to let priority decide.",
                )
            if "drf" in tier and "priority" not in tier:
                self.report.warn(
                    tier["drf"].at,
                    "drf chooses victims apart from priority, so preempt can evict pods of equal or higher priority. "
                    "Set enablePreemptable: false on drf.",
                )
            if set(tier) == {"conformance"}:
                problem = "conformance alone chooses victims, so preempt can evict pods of equal or higher priority."
                self.report.warn(tier["conformance"].at, problem)
        self.system_pods("preempt", tiers)

    def reclaim(self) -> None:
        tiers = self.tiers_with("enableReclaimable")
        fair = [tier[name] for tier in tiers for name in ("proportion", "capacity", "drf") if name in tier]
        if not tiers:
            self.report.warn(_ACTIONS, "reclaim never evicts, because no plugin is enabled to choose its victims.")
            return
        if self.release.minor >= 11 and not self.tiers_with("enableJobStarving"):
            self.report.warn(
                _ACTIONS, "reclaim never evicts, because it needs priority or gang to select the jobs that evict."
            )
            return
        if not fair:
            problem = (
                "Without proportion, capacity or hierarchical drf, reclaim evicts with no regard to queues' shares."
            )
            self.report.warn(_ACTIONS, problem)
        elif "gang" in (together := next(tier for tier in tiers if fair[0].name in tier)):
            self.report.warn(
                together["gang"].at,
                f"gang shares a tier with {fair[0].name}, so reclaim takes nothing back from a job that needs all of "
                "its pods, such as a single pod. enableReclaimable: false on gang allows it, but can break gangs.",
            )
        elif fair[0].name not in tiers[0]:
            self.report.warn(
                fair[0].at,
                f"reclaim asks {fair[0].name} only when an earlier tier ({', '.join(tiers[0])}) offers no victims. "
                f"So shares may be passed over, and when {fair[0].name} does decide it may break a gang.",
            )
        self.system_pods("reclaim", tiers)

    def system_pods(self, action: str, tiers: list[dict[str, PluginEntry]]) -> None:
        for tier in tiers:
            if "conformance" not in tier:
                first = next(iter(tier.values()))
                problem = f"Tier {first.tier + 1} can choose victims without conformance, so {action} can evict "
                self.report.warn(first.at, problem + "system pods that Volcano scheduled.")


def gpu_modes_on(plugins: list[PluginEntry], release: Release) -> dict[str, PluginEntry]:
    owner, prefix = ("deviceshare", "deviceshare.") if release.minor >= 9 else ("predicates", "predicate.")
    return {
        key: plugin
        for plugin in plugins
        for key, value in plugin.arguments.items()
        if plugin.name == owner
        and value is True
        and key in [prefix + mode for mode in GPU_MODES]
        and release.plugins[owner].argument(key)
    }
