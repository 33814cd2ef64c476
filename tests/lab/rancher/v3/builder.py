"""How norman reads a request, merges it into an object, and shows the result."""

import re

from tests.lab.rancher.kube.validation import DNS_LABEL
from tests.lab.rancher.messages import ApiError
from tests.lab.rancher.v3.schemas import DYNAMIC, SCHEMAS

LABEL_RULE = (
    "a DNS-1123 label must consist of lower case alphanumeric characters or '-', and must start and end with an "
    f"alphanumeric character (e.g. 'my-name',  or '123-abc', regex used for validation is '{DNS_LABEL}')"
)
# Their Go fields have no omitempty, so an empty list and a null stay different, and a null that is sent is stored.
KEEP_BLANKS = ("eksClusterConfigSpec", "nodeGroup")


class _Unfit(Exception):
    pass


def read(body, kind, creating):
    """Unknown fields, nulls and fields that may not change are dropped without a word; values are coerced."""
    try:
        data = _struct(body, kind, creating)
    except _Unfit as unfit:
        name, _, message = str(unfit).partition("=")
        message = message.removeprefix("InvalidFormat 422: ") if "=InvalidFormat" in message else message
        raise ApiError(422, "InvalidFormat", message, name) from None
    for name, field in SCHEMAS[kind].items():
        if creating and "!" in field.marks and not data.get(name):
            raise ApiError(422, "MissingRequired", field_name=name)
    return data


def _struct(body, kind, creating):
    data = {}
    for name, field in SCHEMAS[kind].items():
        writable = creating or "^" not in field.marks
        if writable and kind in KEEP_BLANKS and name in body:
            data[name] = None
        if writable and body.get(name) is not None:
            try:
                data[name] = _convert(body[name], field.type, creating)
                if body[name] == [] and kind in KEEP_BLANKS:
                    data[name] = []
            except _Unfit as unfit:
                wrap = "" if field.type == "label" else "InvalidFormat 422: "
                raise _Unfit(f"{name}={wrap}{unfit}") from None
        if creating and field.default is not None and data.get(name) in (None, ""):
            data[name] = field.default
    return data


def _convert(value, kind, creating):
    if kind == "any":
        return value
    if kind == "bool":
        return _text(value).lower() in ("true", "t", "yes", "y")
    if kind == "int":
        if not re.fullmatch(r"-?\d+", _text(value)):
            raise _Unfit(f'strconv.ParseInt: parsing "{_text(value)}": invalid syntax')
        return int(_text(value))
    if kind.startswith("["):
        return [_convert(item, kind[1:-1], creating) for item in value] or None if isinstance(value, list) else None
    if kind.startswith("{"):
        items = value.items() if isinstance(value, dict) else ()
        return {key: _convert(item, kind[1:-1], creating) for key, item in items}
    if kind in SCHEMAS:
        if not isinstance(value, dict):
            raise _Unfit(f"InvalidFormat 422: Value can not be converted to type {kind}: {_text(value)}")
        if creating and kind == "nodeGroup" and "nodegroupName" not in value:
            raise _Unfit("nodegroupName=MissingRequired 422: ")
        return _struct(value, kind, creating)
    if kind == "label" and value and not (re.fullmatch(DNS_LABEL, _text(value)) and len(_text(value)) <= 63):
        raise _Unfit(f"InvalidFormat 422: invalid value {value}: {LABEL_RULE}")
    return _text(value)


def _text(value):
    """Go's %v, trimmed."""
    if isinstance(value, dict):
        return "map[" + " ".join(f"{key}:{_text(value[key])}" for key in sorted(value)) + "]"
    if isinstance(value, list):
        return "[" + " ".join(map(_text, value)) + "]"
    if value is None:
        return ""
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def merge(stored, data, kind):
    """Objects merge; lists and maps of strings are replaced whole."""
    for name, value in data.items():
        inner = SCHEMAS[kind][name].type if name in SCHEMAS[kind] else None
        if name in ("labels", "annotations"):
            stored[name] = _merge_marks(stored.get(name) or {}, value)
        elif inner in SCHEMAS and isinstance(stored.get(name), dict) and value is not None:
            merge(stored[name], value, inner)
        else:
            stored[name] = value


def _merge_marks(old, new):
    def protected(key):
        return "cattle.io/" in key and (not key.startswith("field.cattle.io/") or key == "field.cattle.io/creatorId")

    kept = {key: value for key, value in old.items() if "cattle.io/" in key}
    return kept | {key: value for key, value in new.items() if not protected(key)}


def show(value, kind, nested=False):
    """Passwords are left out, defaults are filled in again, and inner objects name their type."""
    if value is None:
        return None
    if kind.startswith("["):
        return [show(item, kind[1:-1], True) for item in value]
    if kind.startswith("{"):
        return {key: show(item, kind[1:-1], True) for key, item in value.items()}
    if kind not in SCHEMAS:
        return value
    shown = {key: item for key, item in value.items() if not key.startswith("_")}
    for name, field in SCHEMAS[kind].items():
        if field.type == "password":
            shown.pop(name, None)
        elif name in shown:
            shown[name] = show(shown[name], field.type, True)
        elif "+" in field.marks:
            # A pointer in Go, where the others are structs.
            shown[name] = None if field.type == "s3BackupConfig" else show({}, field.type, True)
        elif field.default is not None:
            shown[name] = field.default
    return shown | ({"type": f"/v3/schemas/{kind}"} if nested and kind not in DYNAMIC else {})
