"""Which MIG profiles a policy may name."""

import re
from collections.abc import Iterable

from clusters.pods.mig import MODELS, model_of


def _by_size(profiles: Iterable[str]) -> list[str]:
    return sorted(set(profiles), key=lambda name: ([int(number) for number in re.findall("[0-9]+", name)], name))


PROFILES = _by_size(name for model in MODELS for name in model.profiles)


def profiles_of(product: str) -> list[str]:
    """None for a model that is unknown, or has no MIG."""
    model = model_of(product)
    return list(model.profiles) if model else []


def profile_problem(allowed_profiles: list[str], gpu_products: list[str]) -> str:
    """Names the allowed profiles that none of the selected MIG-capable nodes has, if there are such nodes."""
    offered = _by_size(name for product in set(gpu_products) for name in profiles_of(product))
    missing = [name for name in dict.fromkeys(allowed_profiles) if name not in offered]
    if not (offered and missing):
        return ""
    return f"None of the selected nodes has {' or '.join(missing)}. Their profiles are {', '.join(offered)}."
