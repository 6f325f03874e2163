"""Short and the same each time, unless GPUPORTAL_TEST_EXAMPLES asks for a long run with new examples."""

import os

from hypothesis import HealthCheck, settings

LONG_RUN = int(os.environ.get("GPUPORTAL_TEST_EXAMPLES") or 0)


def fuzzing(examples=150, **options):
    return settings(
        max_examples=LONG_RUN or examples,
        derandomize=not LONG_RUN,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        **options,
    )
