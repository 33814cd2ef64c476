"""File trees that stand for a node's root."""

import os
import stat

RELEASES = {
    "debian": "ID=ubuntu\nID_LIKE=debian\n",
    "rhel": 'ID="rocky"\nID_LIKE="rhel centos fedora"\n',
    "suse": 'ID="opensuse-leap"\nID_LIKE="suse opensuse"\n',
}


def plant(root, files=(), family="debian"):
    """Write `files`, a mapping of the node's paths to text or bytes, under `root`."""
    root.mkdir(exist_ok=True)
    for path, content in {**({"/etc/os-release": RELEASES[family]} if family else {}), **dict(files)}.items():
        target = root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def snapshot(root):
    """Every entry's mode, owner, and bytes or link target."""

    def entry(path):
        status = path.lstat()
        content = os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
        return stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid, content

    return {str(path.relative_to(root)): entry(path) for path in root.rglob("*")}


def settings(path):
    """The lines of a file that are neither blank nor comments."""
    lines = (line.strip() for line in path.read_bytes().decode(errors="replace").split("\n"))
    return [line for line in lines if line and not line.startswith("#")]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)
