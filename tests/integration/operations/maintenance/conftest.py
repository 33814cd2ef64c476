import pytest

from tests.support.journeys import without_waiting
from tests.support.operations import Operator, three_servers


@pytest.fixture
def blank(site, monkeypatch):
    without_waiting(monkeypatch)
    site.rancher.pace = "request"
    return Operator(site)


@pytest.fixture
def operator(blank):
    blank.site.create(three_servers())
    return blank
