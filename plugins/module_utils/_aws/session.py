"""One AWS account in one region, for reading only. boto3 is loaded here, and not before the first call."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from .._core.documents import Document
from .._core.errors import DroverError, MissingLibrary
from .._core.text import shorten
from .keys import AwsKeys

_ATTEMPTS = 3
_MOST_ITEMS = 20_000
_DENIED = ("AccessDenied", "UnauthorizedOperation")
_BAD_LOGIN = (
    *("InvalidClientTokenId", "SignatureDoesNotMatch", "AuthFailure", "UnrecognizedClient", "InvalidSignature"),
    *("ExpiredToken", "IncompleteSignature", "RequestExpired"),
)


class AwsError(DroverError):
    pass


class Denied(AwsError):
    """The login may not make this call."""


class LoginRefused(AwsError):
    pass


class Absent(AwsError):
    """The object that was asked for does not exist."""


class Account:
    """Uses the given keys and no others, so boto3 never looks for a profile's or an instance's."""

    def __init__(self, keys: AwsKeys, region: str, timeout: float = 10) -> None:
        self.region, self._keys, self._timeout = region, keys.complete(), timeout
        self._clients: dict[str, Any] = {}
        self._session: Any = None
        self._lock = threading.Lock()  # a session is not safe in threads; its clients are

    def client(self, service: str) -> Any:
        try:
            import boto3
            from botocore.config import Config
        except ImportError:
            raise MissingLibrary("boto3") from None
        keys, limit = self._keys, self._timeout
        with self._lock, _translated(service, ""):
            if service not in self._clients:
                token = keys.session_token if keys.is_temporary else None
                self._session = self._session or boto3.Session(keys.access_key, keys.secret_key, token, self.region)
                retries = {"mode": "standard", "total_max_attempts": _ATTEMPTS}
                config = Config(connect_timeout=limit, read_timeout=limit, retries=retries)
                self._clients[service] = self._session.client(service, config=config)
            return self._clients[service]

    def call(self, service: str, operation: str, **arguments: Any) -> Document:
        client = self.client(service)
        with _translated(service, operation):
            answer: Document = getattr(client, operation)(**arguments)
        return answer

    def find(self, service: str, operation: str, **arguments: Any) -> Document | None:
        try:
            return self.call(service, operation, **arguments)
        except Absent:
            return None

    def listed(self, service: str, operation: str, key: str, **arguments: Any) -> list[Any]:
        """The items under `key` on every page."""
        client = self.client(service)
        if not hasattr(client, operation):
            raise AwsError(f"This boto3 is too old for {service}:{_action(operation)}.")
        with _translated(service, operation):
            pages = client.get_paginator(operation).paginate(**arguments, PaginationConfig={"MaxItems": _MOST_ITEMS})
            return [item for page in pages for item in page.get(key) or ()]


def _action(operation: str) -> str:
    return operation.title().replace("_", "")


@contextlib.contextmanager
def _translated(service: str, operation: str) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.parsers import ResponseParserError

    call = f"{service}:{_action(operation)}".rstrip(":")
    try:
        yield
    except ClientError as error:
        code, said = (str(error.response.get("Error", {}).get(key) or "") for key in ("Code", "Message"))
        message = shorten(f"AWS answered {call} with {code}: {' '.join(said.split())}", 240).rstrip(".: ") + "."
        if code.startswith(_DENIED):
            raise Denied(f"The AWS login may not call {call}.") from None
        if code.startswith(_BAD_LOGIN):
            raise LoginRefused(message) from None
        # CloudFormation has no code of its own for it.
        if "NotFound" in code or code == "NoSuchEntity" or (code == "ValidationError" and "does not exist" in said):
            raise Absent(message) from None
        raise AwsError(message) from None
    except (BotoCoreError, ResponseParserError, ValueError) as error:
        raise AwsError(shorten(f"The call to {call} failed: {error}", 240).rstrip(".") + ".") from None
