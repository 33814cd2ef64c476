"""Turns a test's exchanges into a recording that tests/lab/replay.py can play: no secrets, nothing that varies."""

import json
import re

DROPPED = (
    *("links", "actions", "managedFields", "sort", "filters", "createTypes", "appliedSpec", "capabilities"),
    *("clusterObject", "rke.cattle.io/cluster-spec", "windowsNodeCommand", "insecureWindowsNodeCommand"),
)
# Values that the server chooses, by the key that holds them.
CHOSEN = ("token", "dynamicSchemaSpec", "privateRegistrySecret", "field.cattle.io/creatorId", "creatorId")
PATTERNS = {
    "cluster": r"c-m-[a-z0-9]{8}",
    "backup": r"(?<=-ml-)[a-z0-9]{5}",
    "checksum": r"(?<=--ca-checksum )[0-9a-f]{64}",
}
URL = "https://rancher.example.com"


def _trimmed(value, chosen):
    if isinstance(value, list):
        return [_trimmed(item, chosen) for item in value]
    if not isinstance(value, dict):
        return value
    chosen.update({value[key]: key for key in CHOSEN if value.get(key)})
    kept = (key for key in value if key not in DROPPED and not key.startswith("objectset."))
    return {key: _trimmed(value[key], chosen) for key in kept}


def lines(test_name, target):
    chosen = {}
    exchanges = [{"name": f"{test_name}-{index}", **entry} for index, entry in enumerate(target.api.log, 1)]
    text = "".join(json.dumps(_trimmed(exchange, chosen), sort_keys=True) + "\n" for exchange in exchanges)
    text = re.sub(r': RBAC: (?:[^"\\]|\\.)*', "", text)  # the roles of clusters that the user once had
    text = re.sub(r"(?<=whitespace in value\.) [^\"]*", "", text)  # a long lecture on NO_PROXY
    chosen.update({found: name for name, pattern in PATTERNS.items() for found in re.findall(pattern, text)})
    chosen.update(dict.fromkeys(re.findall(r'(?<=User \\")[^\\]+', text), "creatorId"))
    for number, (value, name) in enumerate(chosen.items(), 1):
        text = text.replace(json.dumps(value)[1:-1], f"<{name.rpartition('/')[2].lower()}-{number}>")
    return text.replace(target.prefix, "contract").replace(target.api.url, URL)
