"""The node_survey_info module, on file trees and against the lab's servers."""

import json
import sys
from urllib.parse import urlsplit

import pytest
import trustme

from plugins.module_utils._core.dataclass_json import revive
from plugins.module_utils._node.survey.facts import Resolver, Survey
from plugins.module_utils._web import facts as seen
from plugins.module_utils._web.facts import NOT_RANCHER
from tests.lab import fronts
from tests.lab.squid import RANCHER_NAME, REGISTRY_NAME
from tests.support.ansible import module

RESOLV_CONF = (
    "nameserver 172.16.0.2 # inside\n;nameserver 127.0.0.1\nsearch old.test\nsearch\tCorp.Test. .\noptions ndots:2\n"
)


@pytest.fixture
def look(tmp_path):
    def look(files=None, **options):
        for path, text in (files or {}).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(text.encode())
        result = module("node_survey_info", root=str(tmp_path), timeout=options.pop("timeout", 30), **options)
        assert result["changed"] is False
        return revive(Survey, result["survey"])

    return look


@pytest.mark.parametrize("saved", [RESOLV_CONF, "\ufeff" + RESOLV_CONF.replace("\n", "\r\n"), RESOLV_CONF.rstrip()])
def test_the_resolver_is_read_as_the_kubelet_reads_it(look, saved):
    assert look({"etc/resolv.conf": saved}).resolvers == (
        Resolver("/etc/resolv.conf", ("172.16.0.2",), ("corp.test",)),
    )


def test_a_host_with_only_empty_folders_and_podman_has_no_past(look, tmp_path):
    (tmp_path / "var/lib/kubelet/pods").mkdir(parents=True)
    survey = look({"etc/cni/net.d/87-podman-bridge.conflist": "{}", "etc/machine-id": "uninitialized\n"})
    assert (survey.traces, survey.machine_id, survey.agent.server, survey.cgroup) == ((), "", "", 0)


def test_an_earlier_cluster_is_seen_and_no_secret_returned(look):
    connection = {
        "kubeConfig": "server: https://old.test:8443\ntoken: agent-token",
        "secretName": "custom-1-machine-plan",
    }
    survey = look(
        {
            "var/lib/rancher/agent/rancher2_connection_info.json": json.dumps(connection),
            "etc/rancher/node/password": "node-password",
            "etc/machine-id": "0123456789abcdef\n",
            "sys/class/dmi/id/product_uuid": "4211-AB\n",
            "sys/fs/cgroup/memory/tasks": "",
            "sys/fs/cgroup/unified/cgroup.controllers": "",
        }
    )
    assert (survey.agent.server, survey.agent.machine, survey.cgroup) == ("old.test", "custom-1", 1)
    assert survey.traces == ("/etc/rancher/node/password",)
    assert survey.machine_id and survey.product_uuid
    assert not any(secret in repr(survey) for secret in ("agent-token", "node-password", "0123456789abcdef"))


@pytest.mark.parametrize(
    "bundle", ["etc/ssl/certs/ca-certificates.crt", "etc/pki/tls/certs/ca-bundle.crt", "etc/ssl/ca-bundle.pem"]
)
def test_the_hosts_own_cas_count(look, registry, bundle):
    call = {"servers": [{"url": f"https://{registry.name}"}], "hosts": {REGISTRY_NAME: "127.0.0.1"}}
    (before,), (after,) = look(**call).probe_results, look({bundle: registry.ca}, **call).probe_results
    assert (before.tls.fault, after.tls.fault) == (seen.UNKNOWN_CA, "")


def test_a_refused_login_is_sent_once_also_after_a_server_that_is_denied_first(look, registry):
    first = f"acl early dstdomain -n {RANCHER_NAME}\nhttp_access deny early"
    with fronts.squid_with_password("svc right-password", first) as proxy:
        login = proxy.url.replace("//", "//svc:wrong-password@")
        names = (RANCHER_NAME, registry.name, REGISTRY_NAME)
        survey = look(servers=[{"url": f"https://{name}", "proxy": login} for name in names])
    assert [result.fault for result in survey.probe_results] == [seen.DENIED, seen.LOGIN_REFUSED, seen.NOT_TRIED]


def test_a_refused_login_is_sent_once(look, registry):
    with fronts.small_proxy(answer=b"HTTP/1.1 407 Who\r\n\r\n") as proxy:
        server = {"url": f"https://{registry.name}", "proxy": f"http://svc:wrong-password@127.0.0.1:{proxy.port}"}
        survey = look(servers=[server, {**server, "url": f"https://{REGISTRY_NAME}"}])
    assert [result.fault for result in survey.probe_results] == [seen.LOGIN_REFUSED, seen.NOT_TRIED]
    assert len(proxy.requests) == 1
    assert "wrong-password" not in repr(survey)


def test_a_proxy_that_inspects_tls_needs_its_ca(look, registry):
    inspector = trustme.CA()
    with fronts.small_proxy(inspector) as proxy:
        servers = [{"url": f"https://{registry.name}", "proxy": f"127.0.0.1:{proxy.port}"}]
        faults = [
            look(servers=servers, ca_certs=[ca]).probe_results[0].tls.fault
            for ca in (registry.ca, fronts.pem(inspector))
        ]
    assert faults == [seen.UNKNOWN_CA, ""]


def test_behind_an_https_proxy_the_standard_library_sees_only_the_tunnel(look, registry, monkeypatch):
    authority = trustme.CA()
    monkeypatch.setitem(sys.modules, "urllib3.util.ssltransport", None)
    with fronts.small_proxy(own_certificate=authority.issue_cert("127.0.0.1")) as proxy:
        servers = [{"url": f"https://{registry.name}", "proxy": f"https://127.0.0.1:{proxy.port}"}]
        (untrusted,), (trusted,) = (
            look(servers=servers, ca_certs=cas).probe_results for cas in ([], [fronts.pem(authority)])
        )
    assert (untrusted.fault, trusted.fault, trusted.tls) == (seen.PROXY_UNTRUSTED, "", None)


def test_rancher_is_told_from_another_server_and_from_silence(look, rancher, registry):
    with fronts.hanging() as silent, fronts.closed() as closed:
        ports = (urlsplit(rancher.url).port, urlsplit(f"//{registry.name}").port, silent)
        servers = [{"url": f"https://127.0.0.1:{port}", "is_rancher": True} for port in ports]
        servers.append({"url": f"https://{registry.name}", "proxy": f"127.0.0.1:{closed}"})
        results = look(servers=servers, timeout=3).probe_results
    assert [result.fault for result in results] == ["", NOT_RANCHER, seen.SILENT, seen.UNREACHABLE]
    assert results[0].tls.trusted_by == seen.CACERTS
    assert look(servers=servers[:1], cacerts=registry.ca).probe_results[0].tls.fault == seen.UNKNOWN_CA
