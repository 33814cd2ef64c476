"""The user's own part of each pool's cloud-config, if the file can give it so that no VM is replaced."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Union

from ..._cloud_config.dump import FOOTER
from ..._cloud_config.for_pools import PoolCloudConfig
from ..._cloud_config.node_settings.loader import has_loader, own_parts
from ..._cloud_config.own.config import own_settings
from ..._cloud_config.render.findings import guest_findings
from ..._core.documents import Document
from ..._core.errors import DroverError
from ..._core.findings import errors_among
from ..._spec.model import Endpoints, Guest, Spec

Own = Union[str, Document]


def own_cloud_configs(spec: Spec, endpoints: Endpoints, texts: Mapping[str, str]) -> dict[str, Own] | None:
    """By pool. None if one of them must be pinned: then all are, so that an edit reaches all pools or is refused."""
    found = {text: next(_faithful(spec, endpoints, text), None) for text in set(texts.values())}
    owns = {pool: own for pool, text in texts.items() if (own := found[text]) is not None}
    return owns if len(owns) == len(texts) else None


def _faithful(spec: Spec, endpoints: Endpoints, text: str) -> Iterator[Own]:
    with contextlib.suppress(DroverError):
        if has_loader(text):
            candidates: list[Own] = list(own_parts(spec, text))
        else:
            candidates = [] if FOOTER in text else [text if own_settings(Guest(cloud_config=text)) else {}]
        for own in candidates:
            trial = replace(spec, guest=replace(spec.guest, cloud_config=own))
            is_sound = not errors_among(guest_findings(trial))
            if is_sound and PoolCloudConfig(trial, endpoints, in_place=True).text_beside(text) == text:
                yield own
