"""Fixtures that give the ansible-playbook of another ansible-core."""

import pytest

from tests.support import environments


@pytest.fixture(scope="session")
def oldest():
    try:
        return environments.oldest_core()
    except environments.NoPython as missing:
        pytest.skip(str(missing))


@pytest.fixture(scope="module", params=["installed", "2.16"])
def program(request):
    return "ansible-playbook" if request.param == "installed" else request.getfixturevalue("oldest")
