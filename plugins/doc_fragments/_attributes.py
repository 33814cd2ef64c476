# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode and predict its result without changing anything.
    support: full
  diff_mode:
    description: Shows what changed, or would change, in diff mode. Secrets are masked.
    support: full
"""

    READ_ONLY = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode and predict its result without changing anything.
    support: full
    details: This module changes nothing.
  diff_mode:
    description: Shows what changed, or would change, in diff mode.
    support: N/A
    details: This module changes nothing.
"""

    OPERATION = r"""
options: {}
attributes:
  check_mode:
    description: Can run in check mode and predict its result without changing anything.
    support: full
  diff_mode:
    description: Shows what changed, or would change, in diff mode.
    support: none
"""
