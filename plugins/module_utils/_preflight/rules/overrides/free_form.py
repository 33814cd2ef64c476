"""`config` and `chart_values`, which reach RKE2 and K3s under their own names."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from ...._cluster.arguments import argument_findings
from ...._core.findings import Problem, error, warning
from ...._core.unknown import known
from ...._rule_engine.rule import RANCHER, Facts, rule
from ...._rule_engine.versions import chosen_version
from ...._spec.applicability import configs_of
from ...._spec.distributions import RKE2
from .overruled import clashes
from .rancher_fields import CONFIG_KEYS, misspelling_of

_MOST_REPORTED = 200


@rule("spec/misspelt-argument")
def misspelt_argument(facts: Facts) -> Iterator[Problem]:
    """An argument of `config` is one letter or two from one that Rancher passes on, and would be dropped."""
    names = CONFIG_KEYS.get(facts.spec.distribution, {})
    for where, config, _roles in configs_of(facts.spec):
        for name in config:
            if name not in names and (meant := misspelling_of(name, names)):
                yield error(f"{where}.{name}", f"Rancher has no {name}, and would drop it.", f"Did you mean {meant}?")


@rule("rancher/unknown-argument", RANCHER)
def unknown_argument(facts: Facts) -> Iterator[Problem]:
    """Rancher would not hand an argument of `config` to these nodes. A doubtful value or chart name is a warning."""
    spec = facts.spec
    if spec.chart_values or any(config for where, config, roles in configs_of(spec)):
        release = known(known(facts.rancher).offer).releases.get(chosen_version(facts), {})
        reported = {problem.where for problem in misspelt_argument.check(facts)}
        for found in argument_findings(spec, release):
            if found.where not in reported:
                yield Problem(found.severity, found.where, found.message, found.fix)


@rule("spec/derived-value")
def derived_value(facts: Facts) -> Iterator[Problem]:
    """`config` or `chart_values` sets what follows from another key, from which NO_PROXY and the ports follow too."""
    for clash in itertools.islice(clashes(facts.spec, facts.endpoints), _MOST_REPORTED):
        source = clash.key or "the other keys of the file"
        fix = f"Remove it here, and set {clash.key}." if clash.key else "Remove it, or force it with rancher_overrides."
        yield error(clash.override, f"This differs from the value that follows from {source}.", fix)


@rule("spec/profile-without-user")
def profile_without_user(facts: Facts) -> Iterator[Problem]:
    """With a CIS profile, RKE2 starts only on a node that has the user etcd and four sysctls."""
    spec = facts.spec
    given = str([spec.guest.cloud_config, *((pool.cloud_config, pool.machine_overrides) for pool in spec.pools)])
    if spec.distribution is RKE2 and spec.config.get("profile") and not spec.hardened and "etcd" not in given:
        message = "Nothing in the file gives the nodes the user etcd and the sysctls that this profile needs."
        yield warning("config.profile", message, "Use hardened: true, unless the nodes have them already.")
