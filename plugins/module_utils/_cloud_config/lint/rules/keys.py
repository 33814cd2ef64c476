"""Keys that the guest ignores: misspelt, dashed, in the wrong place or of the other dialect."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from functools import cache

from ...._core.findings import Finding, declare
from ...._core.text import closest
from ..cloud_init_keys import CLOUD_INIT_ADVICE, CLOUD_INIT_KEYS
from ..rancheros_keys import RANCHEROS_ADVICE, RANCHEROS_KEYS
from ..shapes import ValueShape, places
from ..tree import CloudConfig, YamlNode, error_if, key_label

MISSPELT_KEY = declare("cloud-config/misspelt-key", "A key has a typo, dashes or the wrong letter case.")
MISPLACED_KEY = declare("cloud-config/misplaced-key", "A real key stands at the wrong depth.")
UNKNOWN_KEY = declare("cloud-config/unknown-key", "Nothing reads this key.")
WRONG_FLAVOR = declare("cloud-config/wrong-flavor", "A key of RancherOS is given to cloud-init, or the reverse.")
MISSING_KEY = declare("cloud-config/missing-key", "An entry lacks its `path`, `name`, `image` or the like.")
LATE_NETWORK = declare("cloud-config/network-in-user-data", "The network is set up before user-data is read.")

Place = tuple[str, ...]
_SURELY_MEANT = 0.8


def visits(doc: CloudConfig) -> Iterator[tuple[YamlNode, ValueShape, Place]]:
    """Every value that the key table describes, with its shape and its place in the table."""
    return _visit(doc, doc.root, RANCHEROS_KEYS if doc.rancheros else CLOUD_INIT_KEYS, ())


def _visit(
    doc: CloudConfig, node: YamlNode, shape: ValueShape, place: Place
) -> Iterator[tuple[YamlNode, ValueShape, Place]]:
    yield node, shape, place
    if shape.item:
        for item in node.items:
            yield from _visit(doc, item, shape.item, place)
    for child in node.entries.values():
        name = _known_name(doc, child.key, shape)
        if name:
            yield from _visit(doc, child, shape.keys[name], (*place, name))
        elif shape.other_keys:
            yield from _visit(doc, child, shape.other_keys, (*place, "NAME"))


def _known_name(doc: CloudConfig, key: str, shape: ValueShape) -> str | None:
    spellings = (key, key.lower()) if doc.rancheros else (key,)
    return next((name for name in spellings if name in shape.keys), None)


def ignored_keys(doc: CloudConfig) -> Iterator[Finding]:
    for node, shape, place in visits(doc):
        if shape.keys and not shape.other_keys:
            for child in node.entries.values():
                if not _known_name(doc, child.key, shape) and not _holds_anchors(child, place):
                    yield _explain(doc, node, child, shape, place)


def _holds_anchors(node: YamlNode, place: Place) -> bool:
    return not place and node.key.startswith(("x-", "_", "."))


def missing_keys(doc: CloudConfig) -> Iterator[Finding]:
    for node, shape, place in visits(doc):
        present = {key.lower() if doc.rancheros else key for key, child in node.entries.items() if child.kind != "null"}
        for name in shape.required if node.kind == "map" else ():
            if name not in present:
                fix = f"Add {name}."
                if not node.key and place:
                    fix += " If these lines belong to the entry above, remove the dash in front of them."
                message = f"{node.path} has no {name}, so {doc.guest} cannot apply it."
                yield MISSING_KEY.error(node.where, message, fix)


def _explain(doc: CloudConfig, parent: YamlNode, node: YamlNode, shape: ValueShape, place: Place) -> Finding:
    folded = node.key.strip().lower().replace("-", "_")
    where = f"under {parent.path}" if place else "at the top level"
    ignores = f"{doc.guest} silently ignores the unknown key {doc.show(key_label(node.key))} {where}."
    meant = closest(folded, sorted(shape.keys, key=lambda name: "-" not in name))
    homes = _homes(doc.rancheros).get(folded, [])
    near = [home for home in homes if _is_near(home, place, parent)]
    advice = (RANCHEROS_ADVICE if doc.rancheros else CLOUD_INIT_ADVICE).get(".".join(place), {}).get(folded)

    if node.key == "<<":
        return UNKNOWN_KEY.error(node.where, "RancherOS ignores << merge keys.", "Write the keys out.")
    if meant and meant.lower().replace("-", "_") == folded:
        hint = "with underscores, not dashes" if "-" in node.key and "-" not in meant else "exactly"
        return MISSPELT_KEY.error(node.where, ignores, f"Write {meant}, {hint}.")
    if not place and node.key in (CLOUD_INIT_KEYS if doc.rancheros else RANCHEROS_KEYS).keys and not advice:
        return _other_dialect(doc, node)
    if advice and folded == "network":
        return _network_in_user_data(node, advice)
    if advice:
        return UNKNOWN_KEY.error(node.where, ignores, advice)
    if "." in folded and folded.partition(".")[0] in shape.keys:
        fix = "Nest the parts of the name, one key a line; the dotted form is not read here."
        return MISPLACED_KEY.error(node.where, ignores, fix)
    if near:
        return MISPLACED_KEY.error(node.where, ignores, _move_to(near[0]))
    if meant and difflib.SequenceMatcher(None, folded, meant).ratio() >= _SURELY_MEANT:
        return MISSPELT_KEY.error(node.where, ignores, f"Did you mean {meant}?")
    if homes:
        return MISPLACED_KEY(error_if(doc.rancheros), node.where, ignores, _move_to(homes[0]))
    if node.kind == "null" and not meant:  # may be the tail of a password that a comma or a line break cut off
        ignores = f"{doc.guest} ignores an unknown key without a value {where}."
    fix = f"Did you mean {meant}?" if meant else "Remove it, or correct its name and indentation."
    # cloud-init images may carry modules of their own; RancherOS has none.
    return UNKNOWN_KEY(error_if(doc.rancheros), node.where, ignores, fix)


def _network_in_user_data(node: YamlNode, advice: str) -> Finding:
    message = "cloud-init ignores network settings in user-data: it sets up the network before it reads this file."
    if node.get("config").string == "disabled":
        fix = "Put it in a file in /etc/cloud/cloud.cfg.d of the template."
        return LATE_NETWORK.warning(node.where, message, fix)
    return LATE_NETWORK.error(node.where, message, advice)


def _other_dialect(doc: CloudConfig, node: YamlNode) -> Finding:
    if doc.rancheros:
        message = f"{node.key} is a cloud-init key. RancherOS has a dialect of its own and ignores it."
        fix = "If the guest runs cloud-init, set flavor: cloud-init. Otherwise use runcmd, write_files or rancher."
    else:
        message = f"{node.key} is a RancherOS key. cloud-init ignores it and everything under it."
        fix = "If the guest is RancherOS, set flavor: rancheros. Otherwise use apt, write_files and runcmd."
    return WRONG_FLAVOR.error(node.where, message, fix)


@cache
def _homes(rancheros: bool) -> dict[str, list[Place]]:
    """For each key, the places that read it, shallowest first."""
    homes: dict[str, list[Place]] = {}
    for path in sorted(places(RANCHEROS_KEYS if rancheros else CLOUD_INIT_KEYS), key=len):
        homes.setdefault(path[-1], []).append(path[:-1])
    return homes


def _is_near(home: Place, place: Place, parent: YamlNode) -> bool:
    """Whether indentation alone explains it: the key belongs further out, or inside one of its neighbours."""
    if place[: len(home)] == home:
        return True
    return home[: len(place)] == place and home[len(place)] in parent.entries


def _move_to(home: Place) -> str:
    if not home:
        return "It belongs at the top level: remove its indentation."
    return f"It belongs under {'.'.join(home)}: move it there, and check its indentation."
