"""The filters as a playbook calls them."""

import json
import textwrap

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.support.ansible import playbook

BASE = "localhost,127.0.0.1,127.0.0.0/8,172.16.0.0/21,10.42.0.0/16,10.43.0.0/16,10.43.0.1,.svc,.cluster.local"
PASSWORD, TYPED_PASSWORD = "Vau1ted-p@ss", "Typ3d-in-the-clear"
ENVIRONMENT = {"RANCHER_URL": "https://rancher.env:8443/", "VMWARE_HOST": "vcenter.env"}


def vaulted(text):
    encrypted = VaultLib().encrypt(text, VaultSecret(b"open")).decode()
    return "!vault |\n" + textwrap.indent(encrypted, " " * 8)


def site(extra=""):
    return f"""
proxy_host: proxy.example.com
rancher_site:
  proxy:
    http: "{{{{ proxy_host }}}}:8080"
    username: svc
    password: {vaulted(PASSWORD)}
  network:
    node_cidrs: 172.16.0.0/21
  {extra}
"""


CLUSTER = """
rancher_cluster:
  name: prod
  guest:
    cloud_config:
      runcmd: [!unsafe "docker ps --format {{.Names}}"]
"""
SECRET_SITE = f"etcd: {{s3: {{bucket: a, access_key: b, secret_key: {TYPED_PASSWORD}}}}}\n  "
NO_PROXY = "rancher_cluster | drover.rancher.no_proxy"
# Each case is a host: its variables, and what it evaluates.
CASES = {
    "variables": (
        site() + CLUSTER + "rancher_url: 'https://{{ inventory_hostname }}.corp/'\nvmware_host: " + vaulted("VC.corp"),
        NO_PROXY,
    ),
    "environment": (site() + CLUSTER + "rancher_url: ''", NO_PROXY),
    "arguments": (site() + CLUSTER, NO_PROXY + "({'hosts': {'a': '10.0.0.1'}}, vcenter='vc.arg')"),
    "no_site": (CLUSTER, "rancher_cluster | drover.rancher.node_settings"),
    "settings": (site("hosts: {a: 10.0.0.1}") + CLUSTER, "rancher_cluster | drover.rancher.node_settings"),
    "hosting": (site("guest: {server: files1}") + CLUSTER, "rancher_cluster | drover.rancher.hosting"),
    "cloud_config": (site() + CLUSTER, "rancher_cluster | drover.rancher.cloud_config"),
    "unsafe_site": (
        site("guest: {cloud_config: {bootcmd: [!unsafe 'echo {{ 6 * 7 }}']}}") + "rancher_cluster: {}",
        "rancher_cluster | drover.rancher.cloud_config",
    ),
    "tested": (site() + CLUSTER, f"'172.16.3.19:6443' is drover.rancher.bypassed_by({NO_PROXY}, 'go')"),
    "undefined_in_site": (site(SECRET_SITE + "hosts: {a: '{{ site_typo }}'}") + CLUSTER, NO_PROXY),
    "undefined_site": ("rancher_site: '{{ whole_typo }}'" + CLUSTER, NO_PROXY),
    "undefined_in_cluster": (f"rancher_cluster:\n  {SECRET_SITE}hosts: {{a: '{{{{ own_typo }}}}'}}", NO_PROXY),
    "undefined_in_url": (site() + CLUSTER + "rancher_url: 'https://{{ url_typo }}'", NO_PROXY),
    "undefined_cluster": (site(), NO_PROXY),
    "failing_lookup": (site(SECRET_SITE + "ca_certs: \"{{ lookup('file', 'missing.pem') }}\"") + CLUSTER, NO_PROXY),
    "mistakes": (site(f"{SECRET_SITE}netwrok: 1\n  hosts:\n    a: {vaulted(PASSWORD)}") + CLUSTER, NO_PROXY),
    "float_version": (site("kubernetes_version: 1.30") + CLUSTER, NO_PROXY),
}


def evaluate(folder, program):
    """The value or the error of each case, and all that Ansible printed."""
    (folder / "host_vars").mkdir()
    (folder / "password").write_text("open")
    plays = []
    for host, (variables, expression) in CASES.items():
        (folder / "host_vars" / f"{host}.yml").write_text(variables)
        derive = {"ansible.builtin.set_fact": {"found": {"value": f"{{{{ {expression} }}}}"}}, "register": "outcome"}
        plays.append({"hosts": host, "gather_facts": False, "tasks": [{**derive, "ignore_errors": True}]})
    content = "{{ dict(names | zip(names | map('extract', hostvars, 'outcome'))) | to_json }}"
    save = {"ansible.builtin.copy": {"content": content, "dest": str(folder / "out.json"), "mode": "0600"}}
    plays.append({"hosts": "localhost", "gather_facts": False, "vars": {"names": list(CASES)}, "tasks": [save]})
    (folder / "play.yml").write_text(yaml.safe_dump(plays))
    (folder / "inventory").write_text("\n".join(CASES))
    options = ("-i", folder / "inventory", "--vault-password-file", folder / "password")
    run = playbook(folder / "play.yml", *options, env=ENVIRONMENT, program=program)
    assert run.code == 0, run.output
    return json.loads((folder / "out.json").read_text()), run.output


@pytest.fixture(scope="module")
def evaluated(program, tmp_path_factory):
    return evaluate(tmp_path_factory.mktemp("filters"), program)


def value(evaluated, case):
    outcome = evaluated[0][case]
    assert not outcome["failed"], outcome["msg"]
    return outcome["ansible_facts"]["found"]["value"]


def test_arguments_win_over_variables_and_those_over_the_environment(evaluated):
    assert value(evaluated, "variables") == f"{BASE},variables.corp,vc.corp"
    assert value(evaluated, "environment") == f"{BASE},rancher.env,vcenter.env"
    assert value(evaluated, "arguments") == BASE.replace("172.16.0.0/21,", "") + ",10.0.0.1,a,rancher.env,vc.arg"
    assert value(evaluated, "tested") is True


def test_node_settings_and_hosting(evaluated):
    url = "http://svc:Vau1ted-p%40ss@proxy.example.com:8080"
    no_proxy = f"{BASE},10.0.0.1,a,rancher.env,vcenter.env"
    assert value(evaluated, "settings") == {"http": url, "https": url, "no_proxy": no_proxy, "hosts": {"a": "10.0.0.1"}}
    assert value(evaluated, "no_site") == {"http": "", "https": "", "no_proxy": "", "hosts": {}}
    assert value(evaluated, "hosting") == {"name": "prod", "host": "files1", "base_url": "", "allow": ["172.16.0.0/21"]}


def test_unsafe_text_is_not_templated_again(evaluated):
    assert "docker ps --format {{.Names}}" in value(evaluated, "cloud_config")
    assert "echo {{ 6 * 7 }}" in value(evaluated, "unsafe_site")


@pytest.mark.parametrize(
    ("case", "says"),
    [
        ("undefined_in_site", "'site_typo' is undefined"),
        ("undefined_site", "'whole_typo' is undefined"),
        ("undefined_in_cluster", "'own_typo' is undefined"),
        ("undefined_in_url", "'url_typo' is undefined"),
        ("undefined_cluster", "'rancher_cluster' is undefined"),
        ("failing_lookup", "lookup"),
        ("mistakes", "Did you mean network?"),
        ("float_version", "cannot tell 1.30 from 1.3"),
    ],
)
def test_an_error_names_its_cause_and_no_password(evaluated, case, says):
    outcome = evaluated[0][case]
    assert outcome["failed"]
    assert says in outcome["msg"]
    assert PASSWORD not in json.dumps(outcome)
    assert TYPED_PASSWORD not in outcome["msg"]


def test_the_output_shows_no_vaulted_password(evaluated):
    assert "Vau1ted" not in evaluated[1]
