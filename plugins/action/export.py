# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..plugin_utils._action import ReportingAction


class ActionModule(ReportingAction):
    module_name = "drover.rancher.export"
    written_path = "path"
