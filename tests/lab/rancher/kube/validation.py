"""The API server's own checks of names, labels and values."""

import base64
import binascii
import re

from tests.lab.rancher.documents import dig
from tests.lab.rancher.messages import ApiError

DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
SUBDOMAIN = re.compile(rf"(?=.{{1,253}}$){DNS_LABEL}(\.{DNS_LABEL})*")
_WORD = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
KEY = re.compile(rf"({DNS_LABEL}(\.{DNS_LABEL})*/)?{_WORD}")
LABEL_VALUE = re.compile(rf"({_WORD})?")
CONCURRENCY = re.compile(r"([1-9]\d?|100)%|[1-9]\d*|0|")
ANNOTATION_BYTES = 262144


def invalid(kind, name, problems):
    listed = problems[0] if len(problems) == 1 else f"[{', '.join(problems)}]"
    return ApiError(422, "Invalid", f'{kind} "{name}" is invalid: {listed}')


def marks(holder):
    """Problems with labels and annotations."""
    labels, annotations = holder.get("labels") or {}, holder.get("annotations") or {}
    if not all(isinstance(value, str) for value in [*labels.values(), *annotations.values()]):
        raise ApiError(400, "BadRequest", "json: cannot unmarshal into Go struct field ObjectMeta of type string")
    for place, keys in (("labels", labels), ("annotations", map(str.lower, annotations))):
        for key in keys:
            if not KEY.fullmatch(key):
                yield f'metadata.{place}: Invalid value: "{key}": name part must consist of alphanumeric characters'
    for value in labels.values():
        if not LABEL_VALUE.fullmatch(value):
            rule = "must be no more than 63 characters" if len(value) > 63 else "a valid label must be an empty string"
            yield f'metadata.labels: Invalid value: "{value}": {rule}'
    if sum(len((key + value).encode()) for key, value in annotations.items()) > ANNOTATION_BYTES:
        yield f"metadata.annotations: Too long: must have at most {ANNOTATION_BYTES} bytes"


def metadata(fields):
    name = fields.get("name")
    if not name:
        yield "metadata.name: Required value: name or generateName is required"
    elif not SUBDOMAIN.fullmatch(name):
        yield f'metadata.name: Invalid value: "{name}": a lowercase RFC 1123 subdomain must consist of lower case'
    yield from marks(fields)


def secret(new, old):
    for value in new.get("data", {}).values():
        try:
            base64.b64decode(value, validate=True)
        except (binascii.Error, ValueError) as error:
            raise ApiError(400, "BadRequest", "Secret cannot be handled as a Secret: illegal base64 data") from error
    if old and old.get("type", "Opaque") != new["type"]:
        yield f'type: Invalid value: "{new["type"]}": field is immutable'


def cluster(new):
    """The limits that the CRD has had since v2.12."""
    names = []
    for index, pool in enumerate(dig(new, "spec", "rkeConfig", "machinePools", default=[])):
        path = f"spec.rkeConfig.machinePools[{index}]"
        if pool["name"] in names:
            yield f'{path}: Duplicate value: {{"name":"{pool["name"]}"}}'
        names.append(pool["name"])
        if pool.get("quantity", 0) < 0:
            yield f"{path}.quantity: Invalid value: {pool['quantity']}: should be greater than or equal to 0"
        if not 10 <= pool.get("hostnameLengthLimit", 63) <= 63:
            yield f"{path}.hostnameLengthLimit: Invalid value: {pool['hostnameLengthLimit']}: should be from 10 to 63"
    for key in ("controlPlaneConcurrency", "workerConcurrency"):
        value = dig(new, "spec", "rkeConfig", "upgradeStrategy", key, default="")
        if not CONCURRENCY.fullmatch(value):
            yield f'spec.rkeConfig.upgradeStrategy.{key}: Invalid value: "{value}": should match {CONCURRENCY.pattern}'
