"""What a GPU-hour costs on each node, going by its group's price."""

from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import fmean

from core.clusters.models import Cluster


@dataclass(frozen=True, slots=True)
class Rate:
    model: str = ""
    # None where it is not known.
    dollars_per_card_hour: float | None = None
    # The mean part of a card that one of the node's slices or shares is.
    part_of_card: float | None = None

    def per_hour(self, *, divided: bool) -> float | None:
        """Of one whole card, or of one slice or share."""
        part = self.part_of_card if divided else 1
        return None if part is None or self.dollars_per_card_hour is None else part * self.dollars_per_card_hour


def gpu_hour_prices(cluster: Cluster) -> dict[str, Rate]:
    """By the name of each node that the cluster has now. One without a price costs the mean of its model's others."""
    rates, priced = {}, defaultdict(list)
    rows = cluster.nodes.order_by().values_list("name", "product", "group__price_per_hour", "picture")
    for name, model, price, picture in rows:
        cards = picture.get("cards", ())
        parts = [len(card["parts"]) for card in cards if card["kind"] != "whole" and card["parts"]]
        per_card = float(price) / len(cards) if price is not None and cards else None
        rates[name] = Rate(model, per_card, len(parts) / sum(parts) if parts else None)
        if model and per_card is not None:
            priced[model].append(per_card)
    means = {model: fmean(prices) for model, prices in priced.items()}
    return {
        name: replace(rate, dollars_per_card_hour=means.get(rate.model)) if rate.dollars_per_card_hour is None else rate
        for name, rate in rates.items()
    }
