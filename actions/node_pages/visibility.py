"""Platform roles alone see nodes: even a count of free cards tells a workspace of the others' work."""

from django.db.models import OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from actions.models import OPEN, Action
from clusters.nodes.models import Node, NodeGroup
from core.accounts.actor import Actor, require


def require_platform_role(actor: Actor) -> None:
    require(actor.reads_everything, "Nodes and their prices are shown to platform roles only.")


def nodes(actor: Actor) -> QuerySet[Node]:
    require_platform_role(actor)
    action = Action.objects.filter(cluster=OuterRef("cluster"), target_uid=OuterRef("uid"), state__in=OPEN)
    rows = Node.objects.select_related("cluster", "group").defer("group__sample_node")
    return rows.annotate(**{f"action_{name}": Subquery(action.values(name)[:1]) for name in ("uuid", "kind", "state")})


def groups(actor: Actor) -> QuerySet[NodeGroup]:
    """`shown_pool` and the like repeat the model's properties in SQL, for filtering and sorting."""
    require_platform_role(actor)
    shown = {
        f"shown_{name}": Coalesce(NullIf(f"typed_{name}", Value("")), f"found_{name}", output_field=TextField())
        for name in ("pool", "location", "capacity_type")
    }
    gpus = Coalesce("typed_gpus_per_node", "found_gpus_per_node")
    return NodeGroup.objects.select_related("cluster").annotate(**shown, shown_gpus_per_node=gpus)
