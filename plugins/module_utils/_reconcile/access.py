"""`members`: a binding for each role of each user or group. Only one that we made is ever removed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._core.documents import Document
from .._core.errors import InputError
from .._core.findings import Finding, declare
from .._rancher.bindings import GROUP, OWNER, USER, Grant, bindings_of, grants_of, local_user, resolved
from .._rancher.server import Server
from .._spec.model import Spec
from .._vsphere.vm_mark import short_digest
from .engine import UNKNOWN, Engine, Wanted

UNKNOWN_MEMBER = declare("rancher/unknown-member", "Rancher does not know a member or a role, or knows several.")
MEMBER_STAYS = declare("rancher/member-stays", "A member has left the file, but someone else's binding keeps it in.")


def grants_in(spec: Spec) -> list[Grant]:
    subjects = (((USER, member.user) if member.user else (GROUP, member.group), member) for member in spec.members)
    return sorted({Grant(*subject, role) for subject, member in subjects for role in member.roles})


class Access:
    """As observed now. `held` are the members of the last run; with none then or now, Rancher is not asked."""

    def __init__(self, server: Server, spec: Spec, cluster_id: str, creator: str, held: Sequence[str]) -> None:
        self._server, self._store, self._name = server, server.bindings, spec.name
        typed = grants_in(spec)
        self._live = bindings_of(server, cluster_id) if typed or held else []
        self._ours = {
            mark.part: item for item in self._live if (mark := self._store.mark(item)) and mark.owner == spec.name
        }
        self._kept = {str(grant) for grant in typed} & set(self._ours)
        self._others = {grant for item in self._live if item not in self._ours.values() for grant in grants_of(item)}
        if typed and not self._live:  # Rancher is about to make it
            self._others.add(Grant(USER, local_user(creator or server.user_id), OWNER))
        self.findings: list[Finding] = []
        self._missing: dict[Grant, Grant] = {}
        self._wanted: set[Grant] = set()
        for grant in typed:
            self._want(grant)
        self.findings += self._staying(set(held) - set(map(str, typed)))

    def _want(self, typed: Grant) -> None:
        if str(typed) in self._kept:
            self._wanted.update(grants_of(self._ours[str(typed)]))
            return
        try:
            grant = resolved(self._server, typed)
        except InputError as error:
            message, fix = str(error).partition(". ")[::2]
            self.findings.append(UNKNOWN_MEMBER.error("members", f"{message.rstrip('.')}.", fix or "Correct it."))
            return
        respelt = {part for part, item in self._ours.items() if grant in grants_of(item)}
        self._kept |= respelt
        self._wanted.add(grant)
        if not (respelt or grant in self._others):
            self._missing.setdefault(grant, typed)

    def _staying(self, left: set[str]) -> Iterator[Finding]:
        for typed in filter(None, map(Grant.of, sorted(left))):
            ours = self._ours.get(str(typed))
            try:
                grants = grants_of(ours) if ours else [resolved(self._server, typed)]
            except InputError:  # the account or the role is gone
                continue
            if any(grant in self._others and grant not in self._wanted for grant in grants):
                message = f"The {typed} has left members, but keeps that role by a binding that we did not make."
                fix = f"Remove the member in Rancher, and run again. To keep it, skip {MEMBER_STAYS.id} once."
                yield MEMBER_STAYS.error("members", message, fix)

    def revoke(self, engine: Engine) -> None:
        """Before the cluster's mark forgets that there were members."""
        for part in sorted(set(self._ours) - self._kept):
            engine.remove(self._store, self._ours[part], title=part)

    def grant(self, engine: Engine, cluster_id: str) -> None:
        for grant, typed in self._missing.items():
            name = f"drover-{short_digest([self._name, str(grant)])}"
            binding: Document = {"name": name, "clusterId": cluster_id or UNKNOWN, **grant.fields()}
            engine.add(self._store, Wanted(binding, str(typed), title=str(typed)))

    @property
    def has_grants(self) -> bool:
        return bool(self._missing)
