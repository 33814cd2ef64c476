"""Clocks."""

from __future__ import annotations

from ..cause import Cause, Link, likely, sure

CAUSES = (
    Cause(
        "time/clock-behind",
        Link.CLOCK,
        [
            sure("not yet valid & is before"),
            sure("certificate is not yet valid|is not valid yet|token used before issued|issued in the future"),
            likely("or is not yet valid|check if the host has the correct time & !is after"),
        ],
        "Something is dated in this machine's future: its clock is behind, or the issuer's was ahead.",
        "Set the time and turn NTP on (guest.ntp), on the ESXi hosts too: a new VM starts with its host's time. "
        "Certificates made under a wrong clock must be made again.",
        "timedatectl; chronyc tracking",
    ),
    Cause(
        "time/node-clock-skew",
        Link.CLOCK,
        [sure("clock difference against peer|high clock drift"), likely("clock skew detected|clock skew too great")],
        "The nodes' clocks differ by more than a second.",
        "Synchronise all nodes with the same NTP servers (guest.ntp), and open UDP 123 to them.",
        "chronyc tracking; date -u +%T.%N  # on each node",
    ),
)
