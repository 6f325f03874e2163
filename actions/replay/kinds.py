"""How an app lets its policies be replayed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from actions.proposals.stops import Planner, Policy
from clusters.connections.models import Cluster
from core.registry import Registry


@dataclass(frozen=True)
class Draft:
    """A policy as it is to be replayed: enabled, whether or not it is saved."""

    policy: Policy
    # Plain JSON, from which `Kind.read` makes the same draft again.
    definition: dict[str, Any]
    # Its app's planner for a cluster, with this policy in the draft's place among the saved ones.
    planner: Callable[[Cluster, Policy], Planner]
    is_for: Callable[[Cluster], bool] = lambda cluster: True


@dataclass(frozen=True)
class Kind:
    policy_type: str
    label: str
    # The name of the plugin in `PLANNERS` that a draft's planner replaces.
    planner_name: str
    # The saved policy, or None.
    find: Callable[[UUID], Any]
    # From a saved policy, a definition, or a saved policy and its edit. Raises ValidationError.
    read: Callable[[Any, dict[str, Any] | None], Draft]
    # The names of the routes of its form.
    create_route: str
    edit_route: str


REPLAY_KINDS = Registry[str, Kind](key=lambda kind: kind.policy_type)
