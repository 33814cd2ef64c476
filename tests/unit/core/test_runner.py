"""Ansible is told only of real secrets, and still logs none."""

from ansible.module_utils.testing import patch_module_args

from plugins.module_utils._core.runner import DiscreetModule

OPTIONS = {
    "password": {"type": "str", "no_log": True},
    "cluster": {"type": "dict", "no_log": True},
    "vms": {"type": "list", "elements": "dict", "options": {"settings": {"type": "dict", "no_log": True}}},
}
PARAMS = {
    "password": "top-Pa55word",
    "cluster": {"name": "prod", "note": "inner-Pa55word"},
    "vms": [{"settings": {"guestinfo.x": "nested-Pa55word"}}],
}


def test_the_words_of_a_document_are_not_registered_as_secrets_nor_logged(monkeypatch):
    logged = []
    monkeypatch.setattr(DiscreetModule, "log", lambda self, msg, log_args=None: logged.append((msg, log_args)))
    with patch_module_args(PARAMS):
        module = DiscreetModule(argument_spec=OPTIONS)
    assert module.no_log_values == {"top-Pa55word"}
    assert module.params == PARAMS
    assert "Invoked with" in str(logged)
    assert "Pa55word" not in str(logged)
