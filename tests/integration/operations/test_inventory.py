"""The inventory plugin `nodes`: its listing in this process, and the plugin through ansible-inventory."""

import json
import subprocess

import pytest
import yaml

from plugins.module_utils._operations.node_listing import list_nodes
from plugins.module_utils._rancher.client import Client
from plugins.module_utils._rancher.server import Server
from tests.support import environments
from tests.support.ansible import tasks
from tests.support.checkout import ansible_environment
from tests.support.cores import core_or_skip
from tests.support.hosts import Fleet, own_file
from tests.support.site import cluster_file

ZONE = "topology.kubernetes.io/zone"


def listed(rancher, token=None):
    """The nodes, and how many requests they took."""
    before = len(rancher.requests)
    nodes = list_nodes(Server(Client(rancher.url, token or rancher.token, str(rancher.ca_path), True, 30)))
    return nodes, len(rancher.requests) - before


def brief(nodes):
    return sorted((node["cluster"], node["distribution"], node["pool"], *sorted(node["roles"])) for node in nodes)


def with_workers(count, **settings):
    file = cluster_file(**settings)
    file["pools"][1].update(count=count, labels={ZONE: "b"})
    return file


def on_hosts(site, distribution, name):
    Fleet(site, own_file(distribution, name=name), {"servers": ["s1"], "workers": ["w1"]}).create(poll_interval=0.01)


def source(folder, **options):
    path = folder / "rancher.yml"
    path.write_text(yaml.safe_dump({"plugin": "drover.rancher.nodes", **options}))
    return path


def read(path, env, *args, program="ansible-inventory"):
    strict = {"ANSIBLE_INVENTORY_UNPARSED_FAILED": "true", "ANSIBLE_INVENTORY_ENABLED": "auto"}
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "check": False}
    return subprocess.run([program, "-i", path, "--list", *args], env=ansible_environment() | strict | env, **options)


def test_every_kind_of_cluster_is_listed_once_with_its_pools(site_211):
    site_211.create(with_workers(1, name="one", distribution="rke1"))
    site_211.create(with_workers(1, name="three", distribution="k3s"))
    on_hosts(site_211, "rke2", "metal")
    on_hosts(site_211, "rke1", "old-metal")
    # The stand-in has no Kubernetes, from which Rancher copies an RKE1 node's labels.
    (worker,) = (node for node in site_211.rancher.objects("v3/nodes") if "one-work" in node["requestedHostname"])
    site_211.rancher.edit("v3/nodes", worker["id"], {"labels": {ZONE: "b"}})
    nodes, requests = listed(site_211.rancher)
    kinds = {"metal": "rke2", "old-metal": "rke1", "one": "rke1", "three": "k3s"}
    pools = [("cp", "controlplane", "etcd"), ("work", "worker")]
    assert brief(nodes) == [(name, kinds[name], *pool) for name in kinds for pool in pools]
    assert [node["cluster"] for node in nodes if node["labels"].get(ZONE) == "b"] == ["one", "three"]
    assert all(node["healthy"] and node["cluster_id"].startswith("c-") for node in nodes)
    assert requests <= 7


def test_requests_do_not_grow_with_nodes_or_clusters(site):
    site.create(with_workers(1))
    few, requests = listed(site.rancher)
    site.create(with_workers(12, name="big"))
    for kind in ("machines", "v3/nodes", "clusters"):
        site.rancher.seed(kind, 1100)
    many, more_requests = listed(site.rancher)
    assert (len(few), len(many), more_requests) == (2, 15, requests)


def test_a_standard_user_sees_their_own_and_a_machine_without_an_address_is_left_out(site):
    token = site.rancher.add_user(role="user")
    site.create(with_workers(1, name="other"))
    site.create(with_workers(1), rancher_token=token)
    site.rancher.fail_machines("no space", name="work", times=None)
    site.create(with_workers(2), rancher_token=token, wait=False)
    site.rancher.settle()
    assert len([item for item in site.rancher.objects("machines") if "prod-work" in item["metadata"]["name"]]) == 2
    nodes, requests = listed(site.rancher, token)
    assert [(node["cluster"], node["pool"]) for node in nodes] == [("prod", "cp"), ("prod", "work")]
    assert requests == listed(site.rancher)[1] + 2


def test_groups_namesakes_constructed_values_and_the_cache(site, tmp_path):
    rancher = site.rancher
    site.create(with_workers(2, name="eu-prod"))
    site.create(with_workers(1, name="hidden"))
    for name in ("east", "west"):
        on_hosts(site, "rke2", name)
    path = source(
        tmp_path,
        exclude_clusters=["hid*"],
        compose={"place": "rancher_node_cluster ~ '/' ~ rancher_node_pool"},
        groups={"up": "rancher_node_healthy"},
        keyed_groups=[{"key": f"rancher_node_labels['{ZONE}']", "prefix": "zone"}],
        cache=True,
        cache_plugin="ansible.builtin.jsonfile",
        cache_connection=str(tmp_path / "cache"),
    )
    first = read(path, rancher.env)
    assert (first.returncode, first.stderr) == (0, "")
    found = json.loads(first.stdout)
    workers = sorted(name for name in rancher.guests if name.startswith("eu-prod-work"))
    assert found["zone_b"]["hosts"] == found["cluster_eu_prod_pool_work"]["hosts"] == workers
    assert (
        sorted(found["role_worker"]["hosts"]) == sorted(found["pool_work"]["hosts"]) == ["east_w1", *workers, "west_w1"]
    )
    assert (len(found["up"]["hosts"]), found["cluster_west_role_etcd"]["hosts"]) == (7, ["west_s1"])
    assert "cluster_hidden" not in found
    variables = json.dumps(found["_meta"]["hostvars"][workers[0]])
    assert f'"{rancher.guests[workers[0]].address}"' in variables and '"eu-prod/work"' in variables

    before = len(rancher.requests)
    assert read(path, rancher.env).stdout == first.stdout
    assert len(rancher.requests) == before
    assert not any(rancher.token.partition(":")[2] in file.read_text() for file in (tmp_path / "cache").iterdir())
    other = read(path, rancher.env | {"RANCHER_TOKEN": rancher.add_user(role="user")})
    assert (other.returncode, json.loads(other.stdout)["_meta"]["hostvars"]) == (0, {})


@pytest.mark.parametrize("core", [environments.oldest_core, environments.newest_core])
def test_what_rancher_says_stays_text_also_from_the_cache(site, tmp_path, core):
    program = core_or_skip(core)
    on_hosts(site, "rke2", "prod")
    site.rancher.settle()
    site.rancher.pace = "manual"
    for node in site.rancher.objects("v3/nodes"):
        site.rancher.edit("v3/nodes", node["id"], {"labels": {"note": "{{ 6 * 7 }}"}})
    cache = {"cache": True, "cache_plugin": "ansible.builtin.jsonfile", "cache_connection": str(tmp_path / "cache")}
    path = source(tmp_path, compose={"note": "rancher_node_labels.note"}, strict=True, **cache)
    first = "hostvars[groups.role_worker[0]]"
    show = {"ansible.builtin.debug": {"msg": f"said {{{{ {first}.note }}}} {{{{ {first}.rancher_node_labels.note }}}}"}}
    before = len(site.rancher.requests)
    done = tasks(tmp_path, [show], "-i", path, "-i", path, env=site.rancher.env, program=program)
    assert "said {{ 6 * 7 }} {{ 6 * 7 }}" in done.output, done.output
    assert "WARNING" not in done.output
    assert len(site.rancher.requests) - before == listed(site.rancher)[1]


def test_the_newest_core_needs_no_unsafe_proxy(site, tmp_path):
    """ansible-core 2.23 deprecates that module."""
    python = core_or_skip(environments.newest_core).with_name("python")
    on_hosts(site, "rke2", "prod")
    without = tmp_path / "ansible-inventory"
    without.write_text(
        f"#!{python}\nimport sys\nfrom ansible.cli.inventory import main\n"
        "sys.modules['ansible.utils.unsafe_proxy'] = None\nmain()\n"
    )
    without.chmod(0o755)
    done = read(source(tmp_path), site.rancher.env, program=without)
    assert done.returncode == 0, done.stderr
    assert len(json.loads(done.stdout)["_meta"]["hostvars"]) == 2


def test_a_refused_token_and_a_missing_library_are_named(rancher, tmp_path):
    refused = read(source(tmp_path), rancher.env | {"RANCHER_TOKEN": "token-abcde:wrongsecretwrongsecret"}, "-vvv")
    assert refused.returncode != 0
    assert "401" in refused.stderr
    assert "wrongsecret" not in refused.stdout + refused.stderr

    (tmp_path / "requests.py").write_text("raise ImportError")
    missing = read(source(tmp_path), rancher.env | {"PYTHONPATH": str(tmp_path)})
    assert "Failed to import the required Python library (requests)" in " ".join(missing.stderr.split())
