"""Loads the config policies as an admission step."""

from datetime import datetime
from functools import lru_cache

from clusters.connections.models import Cluster
from core.documents.credentials import without_hidden
from core.options.models import Options
from policies.config.engine import ConfigStep, Version
from policies.config.models import PolicyVersion
from priority.models import PriorityPolicy

# A version's id and time, and the type and workspace for which it is in force, if it is.
Row = tuple[int, datetime, str | None, str | None]


def config_step(cluster: Cluster | None) -> ConfigStep:
    """The same for every cluster. Three queries, and more when something has changed."""
    options = Options.current()
    fields = ("id", "created_at", "in_force_as__workload_type", "in_force_as__workspace__name")
    rows = tuple(PolicyVersion.objects.order_by("id").values_list(*fields))
    exempt, ceiling = frozenset(options.config_policy_exempt_namespaces), PriorityPolicy.current().workspace_ceiling
    return _build(rows, options.workspaces_may_tighten_limits, exempt, ceiling)


@lru_cache(maxsize=1)
def _build(rows: tuple[Row, ...], may_tighten: bool, exempt_namespaces: frozenset[str], ceiling: int) -> ConfigStep:
    """Versions never change, so the same rows give the same step."""
    # A credential whose key is lost is not forced on pods as its placeholder.
    versions = {
        one.pk: Version(one.pk, without_hidden(one.data), one.created_at) for one in PolicyVersion.objects.all()
    }
    in_force = {
        (workspace or "", workload_type): versions[pk] for pk, _, workload_type, workspace in rows if workload_type
    }
    return ConfigStep(in_force, versions, may_tighten, exempt_namespaces, _capped(versions, ceiling))


def _capped(versions: dict[int, Version], ceiling: int) -> dict[int, int]:
    """The ceiling, for each higher priority that no platform admin wrote. An edit around it doesn't count."""
    named: set[int] = set()
    granted: set[int] = set()
    previous: dict[int, set[int]] = {}
    history = (
        PolicyVersion.objects.filter(id__lte=max(versions, default=0))
        .order_by("id")
        .values_list("id", "policy", "by_admin")
    )
    for pk, policy, by_admin in history:
        priorities = versions[pk].priorities if pk in versions else set()
        named |= priorities
        granted |= priorities - previous.get(policy, set()) if by_admin else set()
        previous[policy] = priorities
    return {value: ceiling for value in named - granted if value > ceiling}
