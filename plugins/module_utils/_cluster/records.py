"""What an operation notes on the cluster object, whoever made that, for the runs that come after it."""

from __future__ import annotations

import json
import time
from dataclasses import asdict, dataclass, field, fields

from .._core.documents import Document, dig, filled
from .._core.errors import DroverError

# From an operation's first write until a run has seen its end; and from a restore until the next.
STARTED, RESTORED = "drover.rancher/operation", "drover.rancher/restored"
FORMAT = 1


@dataclass(frozen=True)
class Record:
    kind: str = ""
    at: int = 0  # seconds since 1970
    subject: str = ""  # a snapshot or a machine
    node: str = ""  # that machine's
    pool: str = ""
    generation: int = 0  # of its request; 0 while the snapshot that precedes it is taken
    after: str = ""  # when the newest snapshot had been taken, before that one
    snapshots: list[str] = field(default_factory=list)  # those of that second; in RESTORED, those that preceded it
    version: str = ""  # of Kubernetes, if a restore took it back

    def is_within(self, seconds: float) -> bool:
        return time.time() - self.at < seconds


def read_record(cluster: Document | None, annotation: str) -> Record:
    """Empty if there is none."""
    try:
        stored = json.loads(dig(cluster, "metadata", "annotations", annotation, default=""))
        if stored["format"] > FORMAT:
            raise DroverError(f"A newer release of drover.rancher wrote {annotation}. Upgrade the collection.")
    except (ValueError, TypeError, KeyError):
        return Record()
    defaults = asdict(Record())
    usable = (key.name for key in fields(Record) if type(stored.get(key.name)) is type(defaults[key.name]))
    return Record(**{name: stored[name] for name in usable})


def with_record(cluster: Document, annotation: str, record: Record | None) -> Document:
    annotations = dict(dig(cluster, "metadata", "annotations", default={}))
    annotations.pop(annotation, None)
    if record:
        annotations[annotation] = json.dumps({"format": FORMAT, **filled(asdict(record))}, separators=(",", ":"))
    return {**cluster, "metadata": {**cluster["metadata"], "annotations": annotations}}
