"""Images that a registry will not give. A registry out of reach is a matter of DNS, TLS or the proxy."""

from __future__ import annotations

from ..cause import UNREACHABLE, UNRESOLVED, Cause, Link, likely, possible, sure

_PULLING = (
    "failed to pull|errimagepull|pullimage|pulling image|pull image|resolve reference|runtime image|get image"
    "|sandbox image|error response from daemon"
)

CAUSES = (
    Cause(
        "runtime/rate-limit",
        Link.RUNTIME,
        [sure("toomanyrequests|pull rate limit"), sure(f"429 too many requests & {_PULLING}|manifests")],
        "The registry limits pulls, and this address has used up its allowance. All nodes behind one proxy or NAT "
        "share Docker Hub's.",
        "Give the cluster a registry login or a pull-through mirror under registries.",
        "crictl pull <image>",
    ),
    Cause(
        "runtime/registry-login",
        Link.RUNTIME,
        [
            likely(
                "no basic auth credentials|pull access denied|requested access to the resource is denied"
                "|insufficient_scope|unauthorized: authentication required|unauthorized to access repository",
                20,
            ),
            likely(
                f"unauthorized|failed to authorize|authentication required & {_PULLING} & !proxy authentication"
                f"|{UNREACHABLE}|{UNRESOLVED}|x509|proxyconnect",
                15,
            ),
            possible(f"403 forbidden & {_PULLING}", 15),
        ],
        "The registry refuses the pull of <image>: the login is missing or wrong, or the repository does not exist.",
        "Set the login under registries, for exactly the host and port that is called (a mirror's own, if there is "
        "one), and check the image's name.",
        "crictl pull <image>",
    ),
    Cause(
        "runtime/image-missing",
        Link.RUNTIME,
        [
            likely("manifest unknown|name_unknown|errimageneverpull", 20),
            likely(
                "failed to resolve reference|failed to pull and unpack|failed to get sandbox image|manifest for"
                f"|failed to get runtime image|failed to pull image & not found & !no match for platform|{UNRESOLVED}",
                15,
            ),
        ],
        "The registry does not have <image>: the tag is wrong, or the mirror or air-gap archive lacks this release's "
        "images.",
        "Copy all images of this exact version to the registry, and check the mirror's path and rewrite rules.",
        "crictl pull <image>",
    ),
    Cause(
        "runtime/wrong-architecture",
        Link.RUNTIME,
        [sure("no match for platform in manifest|no matching manifest for|exec format error")],
        "An image or program was built for another CPU architecture than the node's, or its file is cut short.",
        "Use the build for this architecture, and copy images to a mirror with all their platforms. Delete and pull "
        "a damaged image again.",
        "uname -m",
    ),
    Cause(
        "runtime/pull-failed",
        Link.RUNTIME,
        [
            possible(
                "imagepullbackoff|errimagepull|back-off pulling image|failed to pull image"
                "|failed to get sandbox image|failed pulling image|failed to get runtime image"
                "|can't pull docker image|image pull failed|cannot pull|error pulling image|failed to pull and unpack",
                20,
            )
        ],
        "The node could not pull <image>.",
        "Pull it by hand on the node to see why. A node without a way out needs the proxy, a registry mirror or the "
        "air-gap archive.",
        "crictl pull <image>",
        echo=True,
    ),
    Cause(
        "runtime/image-damaged",
        Link.RUNTIME,
        [
            likely("content digest|parent snapshot & not found|does not exist", 20),
            likely(
                "failed to import images|error encountered while importing|error unpacking image"
                "|failed to extract layer|failed to register layer|unexpected commit digest"
                "|filesystem layer verification failed|layer does not exist & !no space left|operation not permitted",
                15,
            ),
        ],
        "An image or air-gap archive is incomplete: cut short, exported without this platform's layers, or damaged "
        "in the runtime's store.",
        "Check the archive's checksum and fetch it again, or remove the image from the node and pull it anew.",
        "sha256sum /var/lib/rancher/*/agent/images/*; ctr -n k8s.io images check",
    ),
)
