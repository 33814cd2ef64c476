"""An AWS login."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._core.errors import InputError


@dataclass(frozen=True)
class AwsKeys:
    access_key: str = ""
    secret_key: str = field(default="", repr=False)
    session_token: str = field(default="", repr=False)

    @property
    def is_temporary(self) -> bool:
        return self.access_key.startswith("ASIA")

    def complete(self) -> AwsKeys:
        if not (self.access_key and self.secret_key):
            raise InputError(
                "The AWS login is incomplete. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment, "
                "or aws_access_key and aws_secret_key."
            )
        return self

    def for_rancher(self) -> AwsKeys:
        if self.is_temporary:
            raise InputError(
                "The AWS keys are temporary, and Rancher cannot keep a session token. Use the access key of an IAM "
                "user, or name an existing cloud credential in rancher.credential."
            )
        return self.complete()
