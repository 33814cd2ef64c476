"""Label and field selectors."""

import re

from tests.lab.rancher.documents import dig
from tests.lab.rancher.messages import ApiError

_TERM = re.compile(r"(!?)([\w./-]+)\s*(?:(==|=|!=)\s*([\w./-]*)|\s(in|notin)\s*\(([^)]*)\))?")
FIELDS = ("metadata.name", "metadata.namespace", "type")


def _terms(selector):
    for text in re.findall(r"(?:[^,(]|\([^)]*\))+", selector):
        found = _TERM.fullmatch(text.strip())
        if not found:
            raise ApiError(400, "BadRequest", f"unable to parse requirement: {text}")
        negation, key, operator, value, set_operator, values = found.groups()
        allowed = {value} if operator else {item.strip() for item in values.split(",")} if set_operator else None
        yield key, allowed, bool(negation) or operator == "!=" or set_operator == "notin"


def _holds(value, allowed, negated):
    return (value is not None if allowed is None else value in allowed) != negated


def select(objects, labels="", fields=""):
    for key, allowed, negated in _terms(labels):
        objects = [obj for obj in objects if _holds(dig(obj, "metadata", "labels", key), allowed, negated)]
    for key, allowed, negated in _terms(fields):
        if key not in FIELDS:
            raise ApiError(400, "BadRequest", f"field label not supported: {key}")
        objects = [obj for obj in objects if _holds(dig(obj, *key.split(".")), allowed, negated)]
    return objects
