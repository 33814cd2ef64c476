"""Where a file that the user names is looked for on the controller."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def search_folders(variable: Callable[[str], Any]) -> list[str]:
    """After the working directory: beside the playbook, then beside the inventory."""
    return [str(folder) for folder in map(variable, ("playbook_dir", "inventory_dir")) if folder]
