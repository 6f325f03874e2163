"""The prices that the sandbox's node groups open on. They are made up."""

from decimal import Decimal

from actions.node_pages.services import update_group
from clusters.connections.models import Cluster
from clusters.nodes.groups import store_groups
from clusters.nodes.reading import read_fleet
from clusters.workloads.services import observe
from core.accounts.actor import Actor

# Dollars a node-hour, and for transfer a GPU-hour.
PRICES = {
    "l40s-small": ("3.00", "0"),
    "l40s-large": ("10.50", "0"),
    "a10g-spot": ("2.30", "0"),
    "a10g-on-demand": ("6.30", "0"),
    "h100-frankfurt": ("32.00", "0.30"),
    "h100-virginia": ("26.00", "0.40"),
}
# For the other groups, by a word of their GPU model: dollars a GPU-hour.
BY_MODEL = {"H100": "4.00", "A100": "2.00", "A10G": "1.00", "L4": "0.80", "T4": "0.40"}


def price_groups(actor: Actor, cluster: Cluster) -> None:
    """It calls the cluster, so it must not run in a transaction."""
    store_groups(cluster, read_fleet(cluster, observe(cluster)))
    for group in cluster.node_groups.all():
        if group.name in PRICES:
            price, transfer = map(Decimal, PRICES[group.name])
            update_group(actor, group, price_per_hour=price, transfer_per_gpu_hour=transfer)
        elif each := next((BY_MODEL[word] for word in group.name.split("-") if word in BY_MODEL), None):
            update_group(actor, group, price_per_hour=Decimal(each) * group.gpus_per_node)
