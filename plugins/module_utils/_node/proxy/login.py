"""The proxy's login for programs that a module starts. Its own environment comes from a file that has none."""

from __future__ import annotations

import os

from ..files.managed_text import split_lines
from ..files.tree import Tree
from .conflicts import assigned_values
from .files import PROFILE, without_login


def variables_with_login(root: str = "/") -> dict[str, str]:
    """Those of this process that name the node's proxy, as root's shells have them."""
    known = assigned_values(split_lines(Tree(root).peek(PROFILE)))
    return {name: value for name, value in known.items() if os.environ.get(name) == without_login(value)}
