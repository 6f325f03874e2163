"""Anyone who may create a Deployment can label it as Volcano's scheduler."""

from clusters.volcano.schedulers import STOCK_NAMESPACE, Scheduler
from core.accounts.models import Namespace


def outside_workspaces(schedulers: list[Scheduler]) -> list[Scheduler]:
    tenants = set(Namespace.objects.exclude(name=STOCK_NAMESPACE).values_list("name", flat=True))
    return [one for one in schedulers if one.namespace not in tenants]
