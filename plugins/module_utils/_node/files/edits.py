"""From the blocks that files should hold to the changes that give them, and how those are shown."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..._core.masking import MASK
from ..._core.runner import Result, Task
from .managed_text import Original, put_together, split_lines, take_apart, without_end
from .markers import Markers, Undo
from .tree import File, Tree
from .write import FileChange, apply


@dataclass
class Edit:
    """A file, and what it should become. Left as it is opened, it takes everything of ours out."""

    file: File
    original: Original
    markers: Markers
    block: Sequence[str] = ()
    remainders: Mapping[int, str] = field(default_factory=dict)
    at: int | None = None
    private: bool = False


def open_edit(task: Task, tree: Tree, path: str, markers: Markers, is_ours: Callable[[str], object]) -> Edit:
    file = tree.read(path)
    original = take_apart(file.text or "", markers, path, is_ours)
    for number in original.outdated:
        task.warnings.append(
            f"{path}: the line below line {number} was edited. The edit stays; line {number} is now a plain comment."
        )
    return Edit(file, original, markers)


def changes_for(tree: Tree, edits: Collection[Edit]) -> list[FileChange]:
    # Every block counts all folders of ours above it, so that whichever file goes last takes them along.
    ours = {folder for edit in edits for folder in _folders(tree, edit.file)[: edit.original.undo.folders]}
    ours |= {folder for edit in edits if edit.block for folder in _folders(tree, edit.file) if not folder.exists()}
    changes = (_change(edit, [folder for folder in _folders(tree, edit.file) if folder in ours]) for edit in edits)
    return [change for change in changes if change.needed]


def _folders(tree: Tree, file: File) -> list[Path]:
    return [folder for folder in file.real.parents if tree.root in folder.parents]


def _change(edit: Edit, folders: list[Path]) -> FileChange:
    file, markers, noted = edit.file, edit.markers, edit.original.undo
    created = file.text is None or noted.created
    mode = 0o644 if file.mode is None else file.mode
    if noted.mode is not None and mode == noted.mode & 0o700:  # else someone has chosen a mode since
        mode = noted.mode
    if not edit.block:
        text = put_together(edit.original, markers, edit.remainders)
        return FileChange(file, None if created and not text else text, mode, tuple(folders))
    wanted = mode & 0o700 if edit.private else mode
    undo = Undo(created, len(folders), mode=mode if wanted != mode else None)
    return FileChange(file, put_together(edit.original, markers, edit.remainders, edit.block, undo, edit.at), wanted)


def carry_out(task: Task, changes: Sequence[FileChange], mask: Callable[[str], str] = str) -> Result:
    diff = [_diff(change, mask) for change in changes]
    if not task.check_mode:
        apply(changes)
    return {"changed": bool(changes), "files": [change.file.path for change in changes], "diff": diff}


def settings_in(text: str | None) -> list[str]:
    return [line.strip() for line in split_lines(text or "") if line.strip()[:1] not in ("", "#")]


def settings_differ(change: FileChange) -> bool:
    """False if only comments or the mode change."""
    return settings_in(change.file.text) != settings_in(change.text)


def _diff(change: FileChange, mask: Callable[[str], str]) -> dict[str, str]:
    """Only the lines that change: the rest of such a file may hold anyone's secrets, under any name."""
    old, new = (split_lines(text or "") for text in (change.file.text, change.text))
    common = set(old) & set(new)
    gone, added = ([line for line in lines if line not in common] for lines in (old, new))
    before, after = _shown(gone, mask), _shown(added, mask)
    if before == after and gone != added and MASK in after:
        after += "(a masked value changes)\n"
    if change.text is not None and change.mode != change.file.mode:
        before += "" if change.file.mode is None else f"(mode {change.file.mode:04o})\n"
        after += f"(mode {change.mode:04o})\n"
    path = change.file.path
    return {
        "before_header": f"{path} (absent)" if change.file.text is None else path,
        "after_header": f"{path} (absent)" if change.text is None else path,
        "before": before,
        "after": after,
    }


def _shown(lines: Iterable[str], mask: Callable[[str], str]) -> str:
    return "".join(f"{mask(without_end(line))}\n" for line in lines).encode(errors="replace").decode()
