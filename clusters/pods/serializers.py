"""How the API writes an amount of GPUs."""

from typing import Any

from rest_framework import serializers

from clusters.pods.pod import rounded_cards


class Cards(serializers.FloatField):
    """GPUs, with a slice or a share as its part of a card. A whole number is written as an integer."""

    def to_representation(self, value: float) -> Any:
        return rounded_cards(value)
