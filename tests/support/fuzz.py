"""How many inputs a property test tries: always the same ones, or with DROVER_FUZZ=N, N times as many new ones."""

import os

from hypothesis import HealthCheck, settings

_FACTOR = int(os.environ.get("DROVER_FUZZ", "0"))


def examples(count):
    return settings(max_examples=count * (_FACTOR or 1))


settings.register_profile(
    "drover",
    examples(100),
    derandomize=not _FACTOR,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("drover")
