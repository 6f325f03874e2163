"""Kubernetes quantities, such as `500m` and `16Gi`."""

import math
import re
from functools import lru_cache

# The length is limited, since values are cached here and sent to the API server, which calculates every digit.
_NUMBER = r"[0-9]{1,99}(?:\.[0-9]{0,99})?|\.[0-9]{1,99}"
_QUANTITY = re.compile(rf"\+?({_NUMBER})(?:[eE]([-+]?[0-9]{{1,3}})|([KMGTPE]i|[numkMGTPE]))?")
_FACTORS = {
    **{suffix: 1000.0 ** (power - 3) for power, suffix in enumerate(["n", "u", "m", "", "k", "M", "G", "T", "P", "E"])},
    **{suffix: 1024.0 ** (power + 1) for power, suffix in enumerate(["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])},
}


@lru_cache(maxsize=4096, typed=True)
def parse_quantity(quantity: str | int | float) -> float:
    """Stricter than the Kubernetes client's parser, which lets `NaN`, `-1` and `1K` through."""
    match = _QUANTITY.fullmatch(str(quantity))
    amount = float(f"{match[1]}e{match[2] or 0}") * _FACTORS[match[3] or ""] if match else math.inf
    if not math.isfinite(amount):
        raise ValueError(f"{str(quantity)[:70]!r} is not a quantity such as 4, 500m or 16Gi.")
    return round(amount, 9)
