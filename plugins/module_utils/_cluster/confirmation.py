"""Whether each node has applied its settings. Rancher knows only that it wrote the files, so the nodes say it."""

from __future__ import annotations

import contextlib
import copy
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from .._cloud_config.node_settings.functions import ANNOTATION, SERVICE
from .._core.documents import Document, dig
from .._core.errors import Refused
from .._core.findings import Finding, declare
from .._core.text import shorten
from .._core.wording import listed
from .._rancher.errors import Conflict
from .._rancher.members import Member
from .._rancher.server import Server
from .node_settings import ATTEMPTS, delivered, digest_of, served_pools

FAILED = declare(
    "node/settings-failed", "A node could not apply the cluster's proxy, hosts, CAs, keys or time servers."
)

_PLAN_FAILED = "error applying plan"
_RETRIES = 2


@dataclass
class Confirmation:
    server: Server
    name: str
    _first_reports: dict[str, str] = field(default_factory=dict)
    _retried: Counter[str] = field(default_factory=Counter)
    _answered: dict[str, str] = field(default_factory=dict)  # by node, the time of the failure that was last retried

    def reports(self, cluster: Document) -> dict[str, str]:
        """By node: the digest of what it applied and, after a failure, the time and the errors."""
        key = dig(cluster, "status", "clusterName") or dig(self.server.clusters.get(self.name), "status", "clusterName")
        return {
            node.get("nodeName", ""): dig(node, "annotations", ANNOTATION, default="")
            for node in (self.server.nodes.find(clusterId=key) if key else ())
        }

    def silent_pools(self, cluster: Document, members: Sequence[Member]) -> set[str]:
        """Those with a node that has never run our script."""
        reports = self.reports(cluster)
        return {member.pool for member in members if member.joined and not reports.get(member.name)}

    def awaited(self, cluster: Document | None, members: Sequence[Member]) -> str:
        """For a cluster at rest: who has yet to confirm. Raises Refused once the others have failed in this run."""
        digest = digest_of(delivered(cluster))
        if not cluster or not digest:
            return ""
        reports, pools = self.reports(cluster), served_pools(cluster)
        served = (member for member in members if pools is None or member.pool in pools)
        said = {member.name: reports.get(member.name, "") for member in served}
        behind = {name: report for name, report in said.items() if report != digest}
        # A node that fails tries again by itself, so an error from before this run may have been cured.
        fresh = {name for name, report in behind.items() if report != self._first_reports.setdefault(name, report)}
        errors = {name: report.split(" ", 2)[-1] for name, report in behind.items() if report.startswith(f"{digest} ")}
        if behind and set(behind) <= fresh & set(errors):
            raise Refused(self._failed(name, error) for name, error in errors.items())
        names = [f"{name} ({errors[name]})" if name in errors else name for name in sorted(behind)]
        return f"the settings are not yet confirmed by {listed(names, 400)}" if behind else ""

    def _failed(self, node: str, error: str) -> Finding:
        message = f"{node} could not apply its settings: {shorten(error, 300)}."
        fix = f"Mend the cause, and run again. The node keeps trying; see journalctl -u {SERVICE} on it."
        return FAILED.error(f"{self.name}/{node}", message, fix, error)

    def _gave_up(self, node: str) -> Finding:
        message = (
            f"{node} has its new settings, but Rancher's plan for it has failed {_RETRIES + 1} times. With a wrong "
            "proxy, CA or hosts entry, its agent cannot pull the installer. The nodes after it have not been changed."
        )
        fix = "Put the old value back and run again, or see journalctl -u rancher-system-agent on the node."
        return FAILED.error(f"{self.name}/{node}", message, fix)

    def retry_failed_plans(self, members: Sequence[Member]) -> bool:
        """A plan fails if the agent cannot pull with its old proxy or CAs, and from v2.15 on is never tried again.

        Its files have arrived by then, and the node reports only after it has restarted the agent with them.
        Raises Refused once that has not helped.
        """
        failed = {
            each.name: each.plan_failed_at for each in members if each.plan_failed_at and _PLAN_FAILED in each.message
        }
        # A node shows its failure until the new plan reaches it, and that one can fail between two polls.
        awaits_retry = failed.items() & self._answered.items()
        cluster = self.server.clusters.get(self.name) if failed and not awaits_retry else None
        digest = digest_of(delivered(cluster))
        if not cluster or not digest:
            return False
        if all(self._retried[name] >= _RETRIES for name in failed):
            raise Refused(map(self._gave_up, sorted(failed)))
        reports = self.reports(cluster)
        if any(reports.get(name) != digest for name in failed):
            return False
        changed = copy.deepcopy(cluster)
        for item in delivered(changed)["items"]:
            if item["key"] in ATTEMPTS:
                item["key"] = ATTEMPTS[item["key"] == ATTEMPTS[0]]
        with contextlib.suppress(Conflict):
            self.server.clusters.update(cluster, changed)
            self._retried.update(failed.keys())
            self._answered = failed
        return True
