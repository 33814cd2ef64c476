# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ansible.plugins.action.normal import ActionModule as Normal

from ..plugin_utils._node_python import NamesOldPython


class ActionModule(NamesOldPython, Normal):
    """This is the first module of the role `node`."""
