"""What a GPU-hour costs on each node, based on its group's price and transfer cost."""

from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import fmean

from clusters.connections.models import Cluster


@dataclass(frozen=True, slots=True)
class Rate:
    model: str = ""
    # None where it is not known.
    dollars_per_card_hour: float | None = None


def gpu_hour_prices(cluster: Cluster) -> dict[str, Rate]:
    """The rates by node name. A node without a price gets the mean price of its GPU model."""
    rates, priced = {}, defaultdict(list)
    rows = cluster.nodes.order_by().values_list(
        "name", "product", "group__price_per_hour", "group__transfer_per_gpu_hour", "picture"
    )
    for name, model, price, transfer, picture in rows:
        cards = picture.get("cards", ())
        per_card = float(price) / len(cards) + float(transfer) if price is not None and cards else None
        rates[name] = Rate(model, per_card)
        if model and per_card is not None:
            priced[model].append(per_card)
    means = {model: fmean(prices) for model, prices in priced.items()}
    return {
        name: replace(rate, dollars_per_card_hour=means.get(rate.model)) if rate.dollars_per_card_hour is None else rate
        for name, rate in rates.items()
    }
