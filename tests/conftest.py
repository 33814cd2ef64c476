import os

import pytest

pytest_plugins = [
    "tests.support.cache",
    "tests.lab.fixtures",
    "tests.support.site",
    "tests.support.eks",
    "tests.support.cores",
    "tests.support.fuzz",
]

# Most tests name a vCenter that does not exist, which a wait must not look up. The fixture vcsim switches this on.
os.environ["DROVER_WATCH_VMS"] = "false"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI. {report.longrepr[2]}"
    return report
