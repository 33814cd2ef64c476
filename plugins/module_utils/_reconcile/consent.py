"""What the user has agreed to for this run."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._core.findings import WARNING, Finding
from .._core.text import closest, shorten
from .identity import former_addresses
from .settings.guards import GUARDS


@dataclass(frozen=True)
class Consent:
    replace: Sequence[str] = ()
    delete: Sequence[str] = ()
    in_place_only: bool = False
    moved_from: Sequence[str] = ()  # earlier addresses of this Rancher or vCenter

    @classmethod
    def of(cls, params: Mapping[str, Any]) -> Consent:
        replace, delete = ([word.strip() for word in params[key]] for key in ("replace", "delete"))
        return cls(replace, delete, params["in_place_only"], former_addresses(params["moved_from"]))

    def covers(self, variable: str, cluster: str, *names: str) -> bool:
        """`names` are a pool, and perhaps its VM. The star stands for any pool, and never for a key."""
        named = self.replace if variable == "rancher_replace" else self.delete
        return not variable or any(f"{cluster}/{name}" in named for name in (*names, "*"))

    def unmatched(self, cluster: str, names: Collection[str]) -> Iterator[Finding]:
        """`names` are the cluster's pools and hosts. A word for another cluster may be meant for another run."""
        for variable, words in (("rancher_replace", self.replace), ("rancher_delete", self.delete)):
            known = {*names, "*", *(GUARDS if variable == "rancher_delete" else ())}
            for word in words:
                name = word.removeprefix(f"{cluster}/")
                if name != word and name.removeprefix(".") not in known:
                    meant = closest(name, known) or next((key for key in known if key.startswith(f"{name}.")), "")
                    message = f"{variable} names {shorten(word)}, which {cluster} does not have, so it allows nothing."
                    fix = f"Did you mean {cluster}/{meant}?" if meant else "Correct it, or leave it out."
                    yield Finding("rancher/consent-unmatched", WARNING, variable, message, fix)
