# Copyright (c) The drover.rancher maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..plugin_utils._job_stats import job_stats


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"job_stats": job_stats}
