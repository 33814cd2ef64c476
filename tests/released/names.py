"""Every public name, one a line."""

import json
import re
import subprocess

import yaml
from ansible.plugins.doc_fragments import constructed, inventory_cache

from plugins.module_utils._own_nodes.node_changes import VM_GROUP
from tests.support.checkout import ROOT, ansible_environment

_TRAITS = ("type", "elements", "required", "default", "choices", "aliases", "env")
_VARIABLE = r"(?:rancher|vmware|aws)_[a-z_]+"


def public_names():
    lines = {*_plugins(), *_action_groups(), *_roles(), *_playbooks(), *_variables(), *_cluster_file()}
    return "".join(f"{line}\n" for line in sorted(lines))


def _load(path):
    return yaml.safe_load(path.read_text()) or {}


def _options(prefix, options):
    for name, option in (options or {}).items():
        traits = "".join(f" {trait}={json.dumps(option[trait])}" for trait in _TRAITS if trait in option)
        yield f"{prefix}{name}{traits}"
        for nested in ("suboptions", "options", "contains"):
            yield from _options(f"{prefix}{name}.", option.get(nested))


def _plugins():
    command = ["ansible-doc", "--metadata-dump", "drover.rancher"]
    dump = subprocess.run(command, env=ansible_environment(), stdin=subprocess.DEVNULL, capture_output=True, check=True)
    for kind, plugins in json.loads(dump.stdout)["all"].items():
        for full_name, plugin in plugins.items():
            if kind not in ("role", "keyword") and not full_name.startswith("drover.rancher._"):
                name = f"{kind} {full_name.removeprefix('drover.rancher.')}"
                yield name
                options = plugin["doc"].get("options") or {}
                yield from _options(f"{name} option ", _without_ansibles(options) if kind == "inventory" else options)
                yield from _options(f"{name} returns ", plugin["return"])


def _without_ansibles(options):
    """The options of Ansible's own fragments differ between its versions, so one name stands for each fragment."""
    kept = dict(options)
    for fragment, sign in ((constructed, "compose"), (inventory_cache, "cache")):
        theirs = yaml.safe_load(fragment.ModuleDocFragment.DOCUMENTATION)["options"]
        kept = {name: {} if name == sign else kept[name] for name in kept if name == sign or name not in theirs}
    return kept


def _action_groups():
    for group, modules in _load(ROOT / "meta/runtime.yml")["action_groups"].items():
        yield from (f"action-group {group} {module}" for module in modules)


def _roles():
    for specs in ROOT.glob("roles/*/meta/argument_specs.yml"):
        role = specs.parents[1]
        for entry, spec in _load(specs)["argument_specs"].items():
            yield f"role {role.name} {entry}"
            yield from _options(f"role {role.name} {entry} option ", spec.get("options"))
        for defaults in role.glob("defaults/*.yml"):
            for name, value in _load(defaults).items():
                # A private variable may be renamed; the files that the role writes hold its value still.
                shown = "(derived)" if re.search(r"\b__[a-z]", str(value)) else json.dumps(value)
                yield f"role {role.name} default {name} {shown}"


def _playbooks():
    return (f"playbook {path.stem}" for path in ROOT.glob("playbooks/*.yml"))


def _variables():
    """Also groups and facts. Where one is read does not count, so it may move between Jinja and Python."""
    yield f"variable {VM_GROUP}"
    for folder in ("playbooks", "roles"):
        for path in (ROOT / folder).rglob("*.yml"):
            yield from (f"variable {name}" for name in re.findall(rf"(?<![\w.]){_VARIABLE}\b", path.read_text()))
    for folder in ("action", "filter", "plugin_utils"):
        for path in (ROOT / "plugins" / folder).rglob("*.py"):
            yield from (f"variable {name}" for name in re.findall(rf'"({_VARIABLE})[{{"]', path.read_text()))


def _cluster_file():
    schema = json.loads((ROOT / "schemas/cluster-file.schema.json").read_text())

    def keys(path, node):
        if "$ref" in node:
            node = schema["definitions"][node["$ref"].rpartition("/")[2]]
        if "enum" in node:
            yield f"cluster-file {path} choices={json.dumps(node['enum'])}"
        for name, child in node.get("properties", {}).items():
            yield f"cluster-file {path}.{name}"
            yield from keys(f"{path}.{name}", child)
        for word, suffix in (("items", "[]"), ("additionalProperties", ".*")):
            if isinstance(node.get(word), dict):
                yield from keys(path + suffix, node[word])
        for child in (*node.get("allOf", ()), *node.get("anyOf", ()), *node.get("oneOf", ())):
            yield from keys(path, child)

    yield from (f"cluster-file {name}" for name in schema["properties"])
    yield from keys("rancher_cluster", schema["properties"]["rancher_cluster"])
