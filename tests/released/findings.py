"""What the preflight, the lint and the diagnosis say of the files in examples/ and tests/data."""

import json

import yaml

from tests.released import files
from tests.support.ansible import module
from tests.support.checkout import ROOT

_DATA = ROOT / "tests" / "data"


def _said(title, result):
    lines = [f"=== {title}"]
    for found in result["findings"]:
        lines += [
            f"{found['severity']} {found['id']} at {found['where']}",
            f"  {found['message']}",
            f"  {found['fix']}",
        ]
    return "".join(f"{line}\n" for line in lines)


def _cases(name):
    return json.loads((_DATA / name).read_text())


def preflight():
    paths = [ROOT / "examples/mistakes/cluster.yml", *sorted(_DATA.glob("founding/*.yml"))]
    cases = {str(p.relative_to(ROOT)): {"cluster": yaml.safe_load(p.read_text())["rancher_cluster"]} for p in paths}
    cases |= {name: files.example(name) for name in ("eks", "own-nodes", "rke1-rancheros", "rke2-encrypted")}
    cases |= {f"rich {name}": files.rich(name) for name in ("rke2", "k3s", "rke1", "rke1-old", "vms", "eks")}
    cases["malformed"] = files.rich("malformed")
    results = {title: module("preflight", **given, offline=True) for title, given in cases.items()}
    return "".join(_said(title, result) for title, result in results.items())


def lint():
    cases = {case["id"]: case["input"] for case in _cases("cloud-configs.json")}
    for case in _cases("rancheros_verdicts.json"):
        cases[case["name"]] = {"flavor": "rancheros", "content": case["content"]}
    return "".join(_said(title, module("cloud_config_lint", **given)) for title, given in cases.items())


def diagnose():
    logs = {case["id"]: case["input"] for name in ("cases", "healthy-cases") for case in _cases(f"logs/{name}.json")}
    logs |= {f"node report {n}": case["line"] for n, case in enumerate(_cases("logs/node-reports.json"), 1)}
    paths = [ROOT / "examples/mistakes/agent.log", *sorted(_DATA.glob("logs/healthy/*.log"))]
    logs |= {str(path.relative_to(ROOT)): path.read_text() for path in paths}
    return "".join(_said(title, module("diagnose", log=log)) for title, log in logs.items())
