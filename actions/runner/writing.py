"""Writing to an object that controllers write to as well."""

from collections.abc import Callable

from clusters.adapters.steps.base import Ref
from clusters.kube.client import ApiError, KubeClient
from clusters.kube.resources import Manifest

# Controllers write status all the time, and each such write makes ours stale.
WRITE_ATTEMPTS = 6


def read_and_write(kube: KubeClient, target: Ref, write: Callable[[Manifest], None]) -> bool:
    """Read the target and write to it, again if it changed in between. False if it is gone."""
    for attempts_left in reversed(range(WRITE_ATTEMPTS)):
        seen = target.read(kube)
        if seen is None:
            return False
        try:
            write(seen)
            break
        except ApiError as error:
            if error.status != 409 or not attempts_left:
                raise
    return True
