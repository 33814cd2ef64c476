"""Fixtures that give the ansible-playbook of another ansible-core."""

import pytest

from tests.support import environments


def core_or_skip(provide):
    try:
        return provide()
    except environments.NoPython as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def oldest():
    return core_or_skip(environments.oldest_core)


@pytest.fixture(scope="module", params=["installed", "2.16"])
def program(request):
    return "ansible-playbook" if request.param == "installed" else request.getfixturevalue("oldest")
