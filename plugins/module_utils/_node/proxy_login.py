"""The proxy's login for programs that a module starts. Its own environment comes from a file that has none."""

from __future__ import annotations

import os

from .._guest.managed_text import split_lines
from .._guest.proxy_conflicts import assigned_values
from .._guest.proxy_files import PROFILE
from .._guest.proxy_privacy import without_login
from .tree import Tree


def variables_with_login(root: str = "/") -> dict[str, str]:
    """Those of this process that name the node's proxy, as root's shells have them."""
    known = assigned_values(split_lines(Tree(root).peek(PROFILE)))
    return {name: value for name, value in known.items() if os.environ.get(name) == without_login(value)}
