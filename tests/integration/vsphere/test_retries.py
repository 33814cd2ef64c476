"""A vCenter that is busy for a moment."""

import itertools

import pytest

from plugins.module_utils._vsphere import properties, retries
from tests.support.ansible import module
from tests.support.vcenter_front import Front, serving

VMS = [{"name": "DC0_H0_VM0", "settings": {"guestinfo.role": "db"}}]
BUSY = (503, "no healthy upstream")


@pytest.fixture
def front(vcsim, monkeypatch):
    monkeypatch.setattr(retries, "_PAUSES", (0, 0, 0))
    monkeypatch.setattr(properties, "_NAMES_PER_PAGE", 3)
    with serving(Front(vcsim)) as server:
        yield server


def write(front, **params):
    login = {"hostname": "127.0.0.1", "port": front.server_port, "validate_certs": False}
    login |= {"username": front.vcsim.username, "password": front.vcsim.password}
    return module("vsphere_guestinfo", **({"vms": VMS} | login | params))


def fail_once(front, nth, reply, carried_out):
    numbers = itertools.count()

    def answer(method, request, forward):
        if next(numbers) != nth:
            return forward()
        if carried_out:
            forward()
        return reply

    front.answer = answer


@pytest.mark.parametrize(("reply", "carried_out"), [(BUSY, False), ((502, "Bad Gateway"), True), (None, True)])
def test_a_run_gets_past_one_failure_of_any_read(front, reply, carried_out):
    assert write(front)["changed"]
    methods = [method for method, _request in front.calls]
    assert {"Login", "ContinueRetrievePropertiesEx"} < set(methods)
    for nth, method in enumerate(methods):
        if method != "ReconfigVM_Task":
            fail_once(front, nth, reply, carried_out)
            result = write(front, vms=[{**VMS[0], "settings": {"guestinfo.role": f"db{nth}"}}])
            assert (result.get("msg"), result["changed"]) == (None, True), method


def test_a_write_is_sent_once(front):
    front.answer = lambda method, request, forward: BUSY if method == "ReconfigVM_Task" else forward()
    assert write(front)["unconfirmed_vms"] == ["DC0_H0_VM0"]
    assert len(front.requests("ReconfigVM_Task")) == 1


def test_a_wrong_password_is_sent_once(front):
    assert "refused the user name" in write(front, password="wrong")["msg"]
    assert len(front.requests("Login")) == 1


def test_a_vcenter_that_stays_busy_is_given_up(front):
    front.answer = lambda *request: BUSY
    assert "503" in write(front)["msg"]
    assert len(front.calls) == 4
