"""Loads the config policies as an admission step."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache

from clusters.connections.models import Cluster
from core.documents.credentials import without_hidden
from core.options.models import Options
from policies.config.engine import ConfigStep, Version
from policies.config.models import PolicyVersion
from priority.models import PriorityPolicy

# A version's id and time, and the type and workspace for which it is in effect, if it is.
Row = tuple[int, datetime, str | None, str | None]


def config_step(cluster: Cluster | None) -> ConfigStep:
    """The same for every cluster. Three queries, and more when something has changed."""
    options = Options.current()
    fields = ("id", "created_at", "in_force_as__workload_type", "in_force_as__workspace__name")
    rows = tuple(PolicyVersion.objects.order_by("id").values_list(*fields))
    exempt, levels = frozenset(options.config_policy_exempt_namespaces), PriorityPolicy.current()
    highest_default = max(levels.high_value, 0) if levels.is_on else 0
    return _build(rows, options.workspaces_may_tighten_limits, exempt, levels.workspace_ceiling, highest_default)


@lru_cache(maxsize=1)
def _build(
    rows: tuple[Row, ...], may_tighten: bool, exempt_namespaces: frozenset[str], ceiling: int, highest_default: int
) -> ConfigStep:
    """Versions never change, so the same rows give the same step."""
    versions = {version.id: version for version in _versions()}
    in_force = {
        (workspace or "", workload_type): versions[pk] for pk, _, workload_type, workspace in rows if workload_type
    }
    return ConfigStep(in_force, versions, may_tighten, exempt_namespaces, ceiling, highest_default)


def _versions() -> Iterator[Version]:
    """A number belongs to whoever put it at that key of that policy. An edit around it doesn't count."""
    latest: dict[int, Version] = {}
    for stored in PolicyVersion.objects.order_by("id"):
        # A credential whose key is lost is not forced on pods as its placeholder.
        data, by_workspace = without_hidden(stored.data), not stored.by_admin
        version = Version(stored.pk, data, stored.created_at, by_workspace, by_workspace)
        earlier = latest.get(stored.policy_id, version)
        if version.priority == earlier.priority:
            version = replace(version, is_workspaces_priority=earlier.is_workspaces_priority)
        if version.priority_limit == earlier.priority_limit:
            version = replace(version, is_workspaces_limit=earlier.is_workspaces_limit)
        latest[stored.policy_id] = version
        yield version
