"""Values that nobody named as secrets stay hidden, and the mask that hides them is never stored."""

import json

import pytest

from tests.integration.operations.export.test_adoption import BUILDS
from tests.support.ansible import module
from tests.support.markers import leaks, word
from tests.support.site import PLACEMENT, PROXIED, cluster_file, ids, passed

pytestmark = pytest.mark.usefixtures("quick_digests")

MASK = "********"
MANIFEST = f"apiVersion: v1\nkind: Secret\nstringData:\n  anything: {word('Manifest')}\n"


def free_form_file(age):
    chart = {
        "auth": word(f"Auth{age}"),
        "credentials": [word(f"List{age}") + "=x"],
        "tls": {"key": word(f"Tls{age}")},
        ".dockerconfigjson": word(f"Docker{age}"),
        "name": word(f"Name{age}"),
        "replicas": len(age),
    }
    config = {
        "chartValues": {"app": chart},
        "additionalManifest": MANIFEST,
        "machineGlobalConfig": {"kubelet-arg": ["max-pods=200", f"anything={word(f'Argument{age}')}"]},
    }
    variables = [{"name": "LICENCE", "value": word(f"Variable{age}")}]
    file = cluster_file(
        guest={"cloud_config": {"runcmd": [f"enrol {word('Command')}"]}},
        rancher_overrides={"spec": {"rkeConfig": config, "agentEnvVars": variables}},
    )
    file["pools"][1]["machine_overrides"] = {"cfgparam": [f"guestinfo.licence={word('Parameter')}"]}
    return file


def test_a_diff_hides_overrides_old_and_new(site):
    created = site.create(free_form_file("Older"), diff=True)
    changed = site.create(free_form_file("New"), diff=True)
    assert leaks(json.dumps([created, changed])) == []
    (after,) = (diff["after"] for diff in changed["diff"])
    assert after["spec.rkeConfig.chartValues.app.auth"] == f"{MASK} (changed)"
    assert after["spec.rkeConfig.chartValues.app.replicas"] == 3
    assert f"'max-pods=200', 'anything={MASK}'" in after["spec.rkeConfig.machineGlobalConfig.kubelet-arg"]


def test_an_export_hides_what_it_reads_back(site):
    site.create(free_form_file("Old"))
    assert leaks(json.dumps(passed(site.call("cluster_info", name="prod", as_file=True)))) == []
    revealed = passed(site.call("cluster_info", name="prod", as_file=True, reveal=True))["cluster_file"]
    assert revealed["rancher_overrides"]["spec"]["rkeConfig"]["additionalManifest"] == MANIFEST


def test_a_converted_cloud_config_is_hidden(site_211):
    BUILDS["rke1"](site_211.rancher)
    file = passed(site_211.call("cluster_info", name="prod", rke2_name="next"))["cluster_file"]
    assert file["guest"]["cloud_config"] == MASK


def test_an_error_does_not_quote_an_override(site):
    site.create(free_form_file("Old"))
    said = " ".join(map(word, ("AuthOld", "TlsNew", "ArgumentNew", "Manifest")))
    refusal = {"kind": "Status", "reason": "BadRequest", "message": f"denied for prod: {said}"}
    site.rancher.faults.answer(400, refusal, method="PUT", path="/clusters/prod")
    result = site.attempt(free_form_file("New"))
    assert f"denied for prod: {MASK}" in result["msg"]
    assert leaks(json.dumps(result)) == []


@pytest.mark.parametrize("distribution", BUILDS)
def test_a_masked_export_is_not_written_back(site_211, distribution):
    BUILDS[distribution](site_211.rancher)
    file = passed(site_211.call("cluster_info", name="prod", as_file=True))["cluster_file"]
    errors = site_211.refused(file, adopt=True, replace=["prod/cp", "prod/work"], skip=["spec"])
    assert set(errors) == {"spec/masked-value"}


def overriding(**config):
    return {"rancher_overrides": {"spec": {"rkeConfig": config}}}


MASKED = {
    "proxy.http": {**PROXIED, "proxy": {"http": f"http://svc:{'%2a' * 8}@proxy.example.com:8080"}},
    "registries.auth.r.example.com.password": {
        "registries": {"auth": {"r.example.com": {"username": "pull", "password": MASK}}}
    },
    "guest.cloud_config": {"guest": {"cloud_config": f"#cloud-config\nruncmd:\n- join --token {MASK} now\n"}},
    "rancher_overrides.spec.rkeConfig.additionalManifest": overriding(additionalManifest=f"data:\n  a: '{MASK}'\n"),
    "rancher_overrides.spec.rkeConfig.chartValues.app.keys[0]": overriding(chartValues={"app": {"keys": [MASK]}}),
}


@pytest.mark.parametrize("where", MASKED)
def test_the_key_that_holds_the_mask_is_named(site, where):
    result = site.attempt(cluster_file(**MASKED[where]))
    assert [(found["id"], found["where"]) for found in result["findings"]] == [("spec/masked-value", where)]


def test_a_mask_from_outside_the_file_is_refused(site, tmp_path, monkeypatch):
    assert site.refused(cluster_file(), vcenter_password=MASK) == ["spec/masked-value"]
    (tmp_path / "own.yml").write_text(f"password: '{MASK}'\n")
    assert site.refused(cluster_file(guest={"cloud_config_file": str(tmp_path / "own.yml")})) == ["spec/masked-value"]
    monkeypatch.setenv("DROVER_PROXY_PASSWORD", MASK)
    assert site.refused(cluster_file(**PROXIED) | {"proxy": "svc@proxy.example.com:8080"}) == ["spec/masked-value"]


def test_ornaments_are_no_mask(site):
    text = f"# {MASK}\nwrite_files:\n- path: /etc/motd\n  content: |\n    {MASK} KEEP OUT {MASK}\n    {'*' * 40}\n"
    site.create(cluster_file(guest={"cloud_config": text}), check=True)


def test_a_masked_file_can_still_destroy_its_cluster(site):
    site.create(cluster_file())
    assert site.destroy(cluster_file(**MASKED["proxy.http"]))["changed"]


def test_single_objects_refuse_the_mask(site_211):
    machine = {"name": "one", "vsphere": PLACEMENT}
    calls = {
        "cloud_credential": {"name": "one", **site_211.vcenter, "vcenter_password": MASK},
        "machine_config": {**machine, "machine_overrides": {"sshPassword": MASK}},
        "node_template": {"cloud_credential": "one", "each": [{**machine, "cloud_config": f"password: '{MASK}'"}]},
    }
    for name, options in calls.items():
        assert ids(site_211.call(name, **options)) == ["spec/masked-value"], name
    assert site_211.rancher.writes() == []


def test_nodes_and_servers_are_not_given_the_mask(tmp_path):
    text = f"#cloud-config\npassword: '{MASK}'\n"
    calls = {
        "cloud_config": {"cluster": {"guest": {"cloud_config": text}}, "dest": str(tmp_path / "user-data")},
        "node_proxy": {"http": f"http://svc:{MASK}@proxy.example.com:8080", "root": str(tmp_path)},
    }
    for name, options in calls.items():
        assert ids(module(name, **options)) == ["spec/masked-value"], name
    assert list(tmp_path.iterdir()) == []


def test_the_diff_of_a_cloud_config_shows_our_lines_and_not_the_users(tmp_path):
    def write(age, address):
        own = {"runcmd": [f"enrol {word(age)}"], "write_files": [{"path": "/etc/a", "content": f"a\n{word(age)}\n"}]}
        cluster = {"hosts": {"git.example.com": address}, "guest": {"cloud_config": own}}
        return passed(module("cloud_config", cluster=cluster, dest=str(tmp_path / "user-data"), diff=True))["diff"]

    write("Old", "172.16.1.8")
    diff = write("New", "172.16.1.9")
    assert leaks(json.dumps(diff)) == []
    before, after = (set(map(str.strip, diff[side].splitlines())) for side in ("before", "after"))
    assert before ^ after == {"172.16.1.8 git.example.com", "172.16.1.9 git.example.com"}
    assert "path: /etc/a" in after
