"""The oldest ansible-core that we support, under the names that tests use for it."""

from tests.support.environments import NoPython
from tests.support.environments import oldest_core as prepare

__all__ = ["NoPython", "prepare"]
