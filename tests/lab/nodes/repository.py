"""A flat apt repository with one small package."""

import hashlib
import subprocess

PACKAGE = "lab-hello"
CONTROL = f"Package: {PACKAGE}\nVersion: 1.0\nArchitecture: all\nMaintainer: lab\nDescription: says hello\n"


def fill(folder):
    tree, package = folder / "tree", folder / f"{PACKAGE}_1.0_all.deb"
    for name, text in {"DEBIAN/control": CONTROL, f"usr/bin/{PACKAGE}": "#!/bin/sh\necho hello\n"}.items():
        (tree / name).parent.mkdir(mode=0o755, parents=True)
        (tree / name).write_text(text)
        (tree / name).chmod(0o755)
    subprocess.run(["dpkg-deb", "--root-owner-group", "-Zgzip", "-b", tree, package], check=True, capture_output=True)
    index = folder / "Packages"
    index.write_text(f"{CONTROL}Filename: ./{package.name}\nSize: {package.stat().st_size}\nSHA256: {_sum(package)}\n")
    date = "Date: Thu, 01 Jan 2026 00:00:00 UTC"
    (folder / "Release").write_text(f"{date}\nSHA256:\n {_sum(index)} {index.stat().st_size} Packages\n")


def _sum(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
