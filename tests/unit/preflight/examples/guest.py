from tests.support.site import PLACEMENT
from tests.unit.preflight.authorities import MALFORMED, NOW, authority
from tests.unit.preflight.example import Example
from tests.unit.spec.files import KEY


def trusting(pem):
    return {"ca_certs": [pem], "facts": {"now": NOW}}


SOUND = trusting(authority())
EXAMPLES = {
    "ssh/key-damaged": Example({"guest": {"ssh_authorized_keys": KEY[:60]}}, {"guest": {"ssh_authorized_keys": KEY}}),
    "tls/bad-certificate": Example(trusting(MALFORMED), SOUND),
    "tls/ca-expired": Example(trusting(authority(end="2030-06-14")), SOUND),
    "tls/ca-not-yet-valid": Example(trusting(authority(start="2030-06-16")), SOUND),
    "cloud-config/wrong-flavor": Example({"vsphere": {**PLACEMENT, "template": "flatcar-stable"}}, {}),
}
