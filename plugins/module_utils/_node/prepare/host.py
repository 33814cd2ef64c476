"""A host that is being prepared. Every change goes through here, so that check mode and the result miss none."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..._core.errors import DroverError, naming
from ..._core.runner import Result, Task
from .. import system
from ..files.edits import Edit, carry_out, open_edit
from ..files.markers import Markers
from ..files.tree import Tree
from ..files.write import FileChange
from ..machine import Machine
from ..records import PendingRestarts, State

_PROGRAM_FOLDERS = ("/usr/sbin", "/usr/bin", "/sbin", "/bin", "/usr/local/sbin", "/usr/local/bin")


class ManagedHost:
    def __init__(self, task: Task, tree: Tree, machine: Machine) -> None:
        self.task, self.tree, self.machine = task, tree, machine
        self.present: bool = task.params.get("state", "present") == "present"
        self.live, self.systemd = tree.is_live, system.runs_systemd(tree)
        self.family = next(iter(system.families(tree)), "")
        self.state = State(tree, task.check_mode)
        self.pending = PendingRestarts(tree, task.check_mode)
        self._files: list[str] = []
        self._actions: list[str] = []
        self._diff: list[dict[str, str]] = []

    @property
    def in_container(self) -> bool:
        """Then the clock, swap and the kernel are another machine's."""
        return self.tree.exists("/run/systemd/container")

    def warn(self, text: str) -> None:
        self.task.warnings.append(text)

    def has(self, program: str) -> bool:
        return any(self.tree.is_file(f"{folder}/{program}") for folder in _PROGRAM_FOLDERS)

    def ask(self, *command: str) -> str:
        """The output of a command that changes nothing; empty if it is missing or fails."""
        succeeded, output = self.machine.attempt(*command) if self.machine.find(command[0]) else (False, "")
        return output if succeeded else ""

    def does(self, action: str) -> bool:
        """Report an action, and say whether to carry it out."""
        self._actions.append(action)
        return not self.task.check_mode

    def run(self, *command: str) -> None:
        if self.does(" ".join(command)):
            self.machine.run(*command)

    def install(self, *packages: str) -> None:
        self.machine.require_installable(*packages)  # all at once, and in check mode too
        for package in packages:
            if self.does(f"install {package}"):
                self.machine.install(package)

    def whole_files(self, texts: Mapping[str, str | None]) -> list[FileChange]:
        """For files that are ours by their name. None deletes one."""
        files = [(self.tree.read(path), text) for path, text in texts.items()]
        changes = (FileChange(file, text, file.mode or 0o644, self.state.made_for(file.path)) for file, text in files)
        return [change for change in changes if change.needed]

    def edits(self, paths: Iterable[str], markers: Markers, is_ours: Callable[[str], object] = bool) -> list[Edit]:
        """One for each real file among the paths."""
        real = {self.tree.resolve(path): path for path in paths if self.tree.is_file(path)}
        return [open_edit(self.task, self.tree, path, markers, is_ours) for path in real.values()]

    def write(self, changes: Sequence[FileChange]) -> None:
        if not changes:
            return
        self.state.will_write(change.file.path for change in changes if change.file.text is None)
        done = carry_out(self.task, changes)
        self._files += done["files"]
        self._diff += done["diff"]
        self.state.forget(change.file.path for change in changes if change.text is None)

    def note_restarts(self, services: Iterable[str]) -> None:
        self.pending.add(name for name in services if system.has_service(self.tree, name))

    def result(self, **more: Any) -> Result:
        steps = "".join(f"{action}\n" for action in self._actions)
        actions = [{"before_header": "actions", "after_header": "actions", "before": "", "after": steps}]
        return {
            "changed": bool(self._files or self._actions),
            "files": self._files,
            "actions": self._actions,
            "restart_owed": sorted(self.pending.services),
            "diff": self._diff + (actions if steps else []),
            **more,
        }


@contextlib.contextmanager
def opened(task: Task) -> Iterator[ManagedHost]:
    """A failure still reports what was changed before it."""
    tree = Tree(task.params.get("root", "/"))
    if tree.is_live and os.geteuid() != 0:
        raise DroverError("This needs root on the node, also in check mode. Use become.")
    with tree.locked():
        host = ManagedHost(task, tree, Machine(task.run_command, tree.root))
        try:
            yield host
        except DroverError as error:
            done = host.result()
            error.result = {**done, **error.result, "changed": done["changed"] or error.result.get("changed", False)}
            raise


def read_each(option: str, given: Iterable[Any] | None, reader: Callable[[Any], Any]) -> list[Any]:
    """An option's items through one of the cluster file's readers."""
    items = []
    for index, item in enumerate(given or ()):
        with naming(f"{option}[{index}]:"):
            items.append(reader(item))
    return items
