"""Makes the checkout loadable as the collection drover.rancher."""

import contextlib
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COLLECTIONS = ROOT / ".build" / "collections"
CONTENT = ("galaxy.yml", "meta", "playbooks", "plugins", "roles")


def link_collection():
    # Part by part: a link to the whole checkout would contain itself.
    home = COLLECTIONS / "ansible_collections" / "drover" / "rancher"
    home.mkdir(parents=True, exist_ok=True)
    for name in CONTENT:
        with contextlib.suppress(FileExistsError):
            (home / name).symlink_to(os.path.relpath(ROOT / name, home))
    return COLLECTIONS


def ansible_environment():
    """The caller's environment without any login, proxy or Ansible setting that could point at a real site."""
    foreign = ("RANCHER_", "VMWARE_", "AWS_", "ANSIBLE_", "DROVER_PROXY", "DROVER_REGISTRY")
    foreign += ("PYTHONDONTWRITEBYTECODE",)  # it would have every run compile the plugins anew
    foreign += ("PYTHONUNBUFFERED",)  # users do not have it, and it would hide output that comes late
    kept = {k: v for k, v in os.environ.items() if not k.startswith(foreign) and not k.lower().endswith("_proxy")}
    return kept | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin:/sbin",
        "ANSIBLE_CONFIG": str(ROOT / "tests" / "support" / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(link_collection()),
        "LC_ALL": "C.UTF-8",
    }
