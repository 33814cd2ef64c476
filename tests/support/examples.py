"""Points the files in examples/ at the lab, so that nothing is sent to their made-up addresses."""

from pathlib import Path

from tests.support.checkout import ROOT

EKS_EXAMPLE = ROOT / "examples" / "eks.yml"
EXAMPLES = sorted(set(ROOT.glob("examples/*.yml")) - {EKS_EXAMPLE})


def lab_endpoints(exported):
    """Variables for a playbook, from the LAB_ names of .lab/env."""
    authority = Path(exported["LAB_REGISTRY_CA_PATH"]).read_text()
    site = {"registries": {"default": exported["LAB_REGISTRY"]}, "ca_certs": [authority]}
    return {"proxy_url": exported["LAB_PROXY_URL"], "rancher_site": site}
