import pytest


@pytest.fixture(autouse=True)
def as_on_a_node(monkeypatch):
    """Once the controller's code is imported, Ansible prints warnings; and on a node it never forgets one."""
    monkeypatch.setattr("ansible.module_utils._internal.is_controller", False)
    monkeypatch.setattr("ansible.module_utils.common.warnings._global_warnings", {})
