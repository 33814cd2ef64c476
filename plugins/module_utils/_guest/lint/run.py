"""Judges a cloud-config as its guest would."""

from __future__ import annotations

from ..._core.errors import InputError
from ..._core.findings import ERROR, Finding
from .load import load_document


def lint(text: str, flavor: str, *, merged_by_rancher: bool = False) -> list[Finding]:
    """Findings, worst and likeliest first."""
    findings = []
    if text.partition("\n")[0].rstrip() != "#cloud-config":
        message = f"The first line is not #cloud-config, so {flavor} ignores the whole file."
        findings.append(Finding("cloud-config/header", ERROR, "line 1", message, "Make #cloud-config the first line."))
    try:
        load_document(text)
    except InputError as error:
        where = f"line {getattr(error, 'line', 1)}"
        findings.append(Finding("cloud-config/syntax", ERROR, where, str(error), "Correct the YAML."))
    return findings
