"""Requests, replies and errors."""

import functools
import json
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote


@dataclass
class Request:
    method: str
    target: str
    headers: dict = field(default_factory=dict, repr=False)  # names in lower case
    raw: bytes = field(default=b"", repr=False)
    landed: bool = False
    status: int = None  # stays None when no reply is sent

    @functools.cached_property
    def path(self):
        return unquote(self.target.partition("?")[0])

    @functools.cached_property
    def query(self):
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def body(self):
        """A fresh copy of the JSON body; None if there is none or it is malformed."""
        try:
            return json.loads(self.raw)
        except ValueError:
            return None

    @property
    def is_write(self):
        return self.method not in ("GET", "HEAD")

    @property
    def origin(self):
        return f"https://{self.headers.get('host', 'localhost')}"

    def document(self):
        body = self.body if self.raw else {}
        if not isinstance(body, dict):
            raise ApiError(422, "InvalidBodyContent", "Failed to parse body: unexpected EOF")
        return body


class Reply:
    def __init__(self, status, body=None, headers=None, take_over=None):
        """`take_over` is given the client's socket, and answers by itself."""
        self.status, self.take_over = status, take_over
        self.headers = {}
        if isinstance(body, str):
            self.headers["Content-Type"] = "text/html" if body.startswith("<") else "text/plain; charset=utf-8"
        elif body is not None:
            self.headers["Content-Type"] = "application/json"
            body = json.dumps(body)
        self.headers.update(headers or {})
        self.raw = (body or "").encode()


class ApiError(Exception):
    """One refusal, which each API words in its own way."""

    def __init__(self, status, code, message="", field_name=None):
        super().__init__(message)
        self.status, self.code, self.message, self.field_name = status, code, message, field_name

    def as_norman(self):
        body = {"baseType": "error", "type": "error", "status": self.status, "code": self.code, "message": self.message}
        return Reply(self.status, body | ({"fieldName": self.field_name} if self.field_name else {}))

    def as_steve(self):
        body = {"type": "error", "links": {}, "status": self.status, "code": self.code, "message": self.message}
        return Reply(self.status, body)

    def as_status(self):
        body = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}
        return Reply(self.status, body | {"message": self.message, "reason": self.code, "code": self.status})

    def as_filter(self):
        """From the handlers outside the three APIs: no code, and the status is a string."""
        return Reply(self.status, {"type": "error", "status": str(self.status), "message": self.message})


def not_found(resource, name):
    return ApiError(404, "NotFound", f'{resource} "{name}" not found')


def already_exists(resource, name):
    return ApiError(409, "AlreadyExists", f'{resource} "{name}" already exists')


def forbidden(user, verb, resource, namespace="", name=""):
    plural, _, group = resource.partition(".")
    subject = f'{resource} "{name}"' if name else resource
    scope = f'in the namespace "{namespace}"' if namespace else "at the cluster scope"
    action = f'cannot {verb} resource "{plural}" in API group "{group}" {scope}'
    return ApiError(403, "Forbidden", f'{subject} is forbidden: User "{user.id}" {action}')
