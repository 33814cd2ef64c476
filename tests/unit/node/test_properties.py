"""Whatever a file holds: a second run changes nothing, other lines stay, and absent gives back every byte."""

import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._core.runner import Task
from plugins.module_utils._node.hosts import ensure_hosts
from plugins.module_utils._node.proxy.apply import ensure_proxy
from tests.support import trees
from tests.support.fuzz import examples

NAMES = ["a", "b.test", "c.b.test"]
ADDRESSES = ["10.0.0.1", "10.0.0.2", "fd00::1"]
NOISE = st.binary(max_size=8).map(lambda data: data.replace(b"\0", b""))


def files_of(lines):
    ended = st.tuples(lines | NOISE, st.sampled_from([b"\n", b"\n", b"\r\n"])).map(b"".join)
    parts = st.tuples(
        st.sampled_from([b"", b"\xef\xbb\xbf"]), st.lists(ended, max_size=6).map(b"".join), st.just(b"") | lines
    )
    return parts.map(b"".join)


HOSTS_LINES = st.builds(
    lambda address, names, gap, tail: gap.join([address, *names]).encode() + tail,
    st.sampled_from([*ADDRESSES, "#10.0.0.1", " 10.9.9.9"]),
    st.lists(st.sampled_from([*NAMES, "A", "B.Test", "other"]), max_size=4),
    st.sampled_from([" ", "\t", "  "]),
    st.sampled_from([b"", b" ", b"\r", b" # a \xff", b"#a"]),
)
ENTRIES = st.dictionaries(st.sampled_from(NAMES), st.sampled_from(ADDRESSES))


def resolved(data):
    found = {}
    for line in data.removeprefix(b"\xef\xbb\xbf").split(b"\n"):
        words = line.partition(b"#")[0].lower().split()
        for name in words[1:]:
            found.setdefault(name, set()).add(words[0])
    return found


@examples(200)
@given(files_of(HOSTS_LINES), st.lists(ENTRIES, min_size=1, max_size=3))
def test_hosts(original, runs):
    with tempfile.TemporaryDirectory() as root:
        path = trees.plant(Path(root), {"/etc/hosts": original}) / "etc/hosts"
        options = {"root": root, "path": "/etc/hosts", "exclusive": True}
        for entries in runs:
            task = Task({**options, "state": "present", "entries": entries})
            ensure_hosts(task)
            ours = {name.encode(): {address.encode()} for name, address in entries.items()}
            assert resolved(path.read_bytes()) == {**resolved(original), **ours}
            assert not ensure_hosts(task)["changed"]
        ensure_hosts(Task({**options, "state": "absent", "entries": None}))
        assert path.read_bytes() == original


PROXY_LINES = st.sampled_from(
    [
        *(b"KEPT=1", b"# http_proxy=x", b"http_proxy=x", b'export NO_PROXY="a,', b"no_proxy=a\\", b'b"', b"", b"\r"),
        *(b"[main]", b"[repo]", b"proxy = x", b"[Service]", b'Environment=A=1 "HTTP_PROXY=x"', b"Environment=B=2 \\"),
        *(b'Acquire::http::Proxy "x"; A "1";', b"Acquire::https {", b'Proxy "x"', b"};", b"/*", b"*/"),
    ]
)
PROXY_PATHS = [
    *("/etc/environment", "/etc/dnf/dnf.conf", "/etc/yum.conf", "/etc/sysconfig/proxy", "/etc/apt/apt.conf"),
    *("/etc/default/k3s", "/etc/sysconfig/k3s", "/etc/systemd/system/docker.service.d/http-proxy.conf"),
    "/etc/systemd/system/docker.service.d/override.conf",
]
PROXY_RUNS = st.fixed_dictionaries(
    {
        "password": st.text(st.characters(min_codepoint=32, max_codepoint=126), max_size=8),
        "no_proxy": st.lists(st.sampled_from([".svc", "a.test", "10.0.0.0/8"])),
        "consumers": st.lists(st.sampled_from(["environment", "apt", "dnf", "sysconfig", "docker", "k3s"]), min_size=1),
    }
)


@examples(60)
@given(
    st.dictionaries(st.sampled_from(PROXY_PATHS), files_of(PROXY_LINES)), st.lists(PROXY_RUNS, min_size=1, max_size=3)
)
def test_proxy(files, runs):
    with tempfile.TemporaryDirectory() as folder:
        root = trees.plant(Path(folder), files)
        before = trees.snapshot(root)
        options = {"root": folder, "http": "proxy.test:8080", "https": None, "username": "svc"}
        for run in runs:
            task = Task({**options, **run, "state": "present"})
            ensure_proxy(task)
            assert not ensure_proxy(task)["changed"]
            for path, original in files.items():
                now = (root / path[1:]).read_bytes()
                assert all(line.rstrip(b"\r") in now for line in original.removeprefix(b"\xef\xbb\xbf").split(b"\n"))
        ensure_proxy(Task({"root": folder, "state": "absent", "consumers": None}))
        assert trees.snapshot(root) == before
