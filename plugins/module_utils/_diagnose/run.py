"""Chooses what to diagnose, and diagnoses a log that was pasted or saved."""

from __future__ import annotations

import gzip
import json
import os
import stat
import zlib
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from .._core.errors import DroverError, InputError
from .._core.findings import INFO
from .._core.runner import Result, Task
from .cluster import cluster_file, diagnose_bundle, diagnose_cluster
from .diagnosis import Diagnosis, diagnose
from .logs.records import decoded

MAX_BYTES = 2**31
_CHUNK = 2**18
_SOURCES = ("name", "log", "path", "bundle")
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive. Unpack it",
    b"\xfd7zXZ": "compressed with xz. Unpack it",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it",
    b"BZh9": "compressed with bzip2. Unpack it",
    b"LPKSHHRH": "a binary journal. Print it with journalctl --file",
    b"\x89PNG": "a picture. Copy the text instead",
}


def diagnose_any(task: Task) -> Result:
    params = task.params
    given = [option for option in _SOURCES if params[option] is not None]
    if len(given) > 1 or not (given or params["cluster"]):
        raise InputError(f"Give exactly one of {', '.join(_SOURCES)}; or a cluster file alone.", findings=[])
    is_log = given in (["log"], ["path"])
    if params["dest"] and (is_log or given == ["bundle"]):
        raise InputError("dest is for the bundle of a live cluster. Give it with name.", findings=[])
    if is_log:
        return diagnose_log(task)
    try:
        return diagnose_bundle(task) if given == ["bundle"] else diagnose_cluster(task)
    except DroverError as error:
        error.result.setdefault("findings", [])
        raise


def diagnose_log(task: Task) -> Result:
    params = task.params
    spec = cluster_file(task)
    text = _as_text(params["log"]) if params["path"] is None else decoded(_file_chunks(params["path"], task.warnings))
    return report(diagnose(text, spec, task.masker))


def report(diagnosis: Diagnosis) -> Result:
    return {
        "changed": False,
        "summary": _summary(diagnosis),
        "findings": [finding.as_dict() for finding in diagnosis.findings],
        "unexplained": [asdict(error) for error in diagnosis.unexplained],
        "lines": diagnosis.lines,
    }


def _summary(diagnosis: Diagnosis) -> str:
    read = f"Read {diagnosis.lines} line{'' if diagnosis.lines == 1 else 's'}."
    if diagnosis.findings and diagnosis.findings[0].severity != INFO:
        return f"{read} The likeliest cause is {diagnosis.findings[0].id}."
    return f"{read} No known cause{' explains its errors' if diagnosis.unexplained else ', and no unexplained error'}."


def _as_text(log: Any) -> str:
    """A registered result gives a list of lines, and Ansible before 2.19 turns a line of JSON into a mapping."""
    entries = log if isinstance(log, list) else [log]
    return "\n".join(entry if isinstance(entry, str) else json.dumps(entry) for entry in entries)


def _file_chunks(path: str, warnings: list[str]) -> Iterator[bytes]:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
            raise InputError(f"{path} is not a regular file. Save the log to one.", findings=[])
        with open(path, "rb") as file:
            head = file.peek(8)
            for magic, advice in _OTHER_FORMATS.items():
                if head.startswith(magic):
                    raise InputError(f"{path} is {advice}.", findings=[])
            stream = gzip.GzipFile(fileobj=file) if head.startswith(b"\x1f\x8b") else file
            while chunk := stream.read1(_CHUNK):
                yield chunk
                if stream.tell() > MAX_BYTES:
                    warnings.append(f"Only the first {MAX_BYTES // 2**30} GiB of {path} were read.")
                    return
    except (EOFError, zlib.error, gzip.BadGzipFile):
        warnings.append(f"{path} is a damaged gzip file. It was read as far as it goes.")
    except OSError as error:
        shown = path.splitlines()[0][:300] if path else "An empty path"
        raise InputError(f"{shown} cannot be read: {error.strerror}. Name a log file.", findings=[]) from None
