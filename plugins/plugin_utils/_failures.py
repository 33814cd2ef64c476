"""Keeps Ansible from quoting the user's files when something fails."""

from __future__ import annotations

from ansible.errors import AnsibleFilterError
from ansible.plugins.action import ActionBase


class Explained(AnsibleFilterError):
    """A filter's refusal in our own words, which hold no secret."""

    @classmethod
    def caused(cls, error: BaseException | None) -> bool:
        return error is not None and (isinstance(error, cls) or cls.caused(error.__cause__ or error.__context__))


def hide_source(plugin: ActionBase) -> None:
    """From 2.19 on, a failed task is printed with the two lines above it, which may end a cluster file.

    No public interface turns that off. The task is this worker's own copy, and keeps its place as plain text.
    """
    if origin := getattr(plugin._task, "_origin", None):
        plugin._task._ds = type(origin)(description=str(origin))
