import re

import pytest

from tests.generated_docs import PAGES
from tests.support.checkout import ROOT
from tests.support.registry import meanings

DOCS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("roles/*/README.md"))]
AREAS = "spec|proxy|cloud-config|ssh|vsphere|dns|tls|cni|cidr|firewall|runtime|etcd|time|node|rancher|aws"
FINDING_ID = rf"(?:{AREAS})/[a-z0-9-]+"


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert (ROOT / name).read_text() == PAGES[name](), "run `make docs`"


def test_every_finding_id_in_the_code_or_the_manual_is_declared():
    code = "".join(path.read_text() for path in ROOT.glob("plugins/**/*.py"))
    manual = "".join(path.read_text() for path in DOCS)
    named = {*re.findall(rf'"({FINDING_ID})"', code), *re.findall(rf"`({FINDING_ID})`", manual)}
    assert {"rancher/timeout", "firewall/port-blocked"} <= named
    assert named - set(meanings()) == {"node/proxy"}  # a word of consent


def anchors(path):
    headings = re.findall(r"^#+ (.+)$", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", DOCS, ids=lambda path: str(path.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"
