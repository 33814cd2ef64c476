import dataclasses

import pytest
from pyVmomi import vim


def test_inventory_has_the_template_and_the_folder(vcsim):
    with vcsim.connect() as content:
        find = content.searchIndex.FindByInventoryPath
        assert find("/DC0/vm/ubuntu-24.04").config.template
        assert isinstance(find("/DC0/vm/kubernetes"), vim.Folder)
    assert "DC0_H0_VM0" in vcsim.vm_names()


def test_a_wrong_password_is_refused(vcsim):
    with pytest.raises(vim.fault.InvalidLogin), dataclasses.replace(vcsim, password="wrong").connect():
        pass
