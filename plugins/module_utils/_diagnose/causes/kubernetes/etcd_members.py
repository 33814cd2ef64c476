"""Servers that cannot join etcd, or come back to it."""

from __future__ import annotations

from ..cause import Cause, Link, Nature, likely, sure

CAUSES = (
    Cause(
        "etcd/different-token",
        Link.ETCD,
        [sure("encrypted with different token")],
        "The datastore was made with another token than this server has, and the token encrypts the cluster's keys.",
        "Start or restore with the original token, from /var/lib/rancher/*/server/token of the first server. For a "
        "new cluster, empty the datastore instead.",
        "sha256sum /var/lib/rancher/*/server/token",
        Nature.LASTING,
    ),
    Cause(
        "etcd/files-newer",
        Link.ETCD,
        [sure("newer than datastore")],
        "Keys or certificates on this server's disk are newer than those in the datastore, and it refuses to start "
        "with them.",
        "Move the files that the line names away and restart: they are written anew from the datastore.",
        "ls -lt /var/lib/rancher/*/server/cred /var/lib/rancher/*/server/tls",
        Nature.LASTING,
    ),
    Cause(
        "etcd/address-changed",
        Link.ETCD,
        [sure("not a member of the etcd cluster")],
        "This server's IP address is not the one under which etcd knows it. A member's address must not change, as "
        "it may with DHCP.",
        "Give it the old address back and reserve that. Or delete the node and join it again; a lone server needs "
        "--cluster-reset.",
        "ip -br address; grep peer-urls /var/lib/rancher/*/server/db/etcd/config",
    ),
    Cause(
        "etcd/other-cluster",
        Link.ETCD,
        [
            sure("cluster id mismatch"),
            sure("has already been bootstrapped & member"),
            likely("error validating peerurls|member count is unequal", 10),
        ],
        "This member's data does not fit the others': it was rebuilt, started a cluster of its own, or kept its data "
        "over a restore.",
        "Remove the member from the cluster, move its etcd data directory away, and add it again. Only one server "
        "may start a cluster.",
        "etcdctl endpoint status -w json | grep -o '\"cluster_id\":[0-9]*'",
    ),
    Cause(
        "etcd/member-removed",
        Link.ETCD,
        [
            sure("member has been permanently removed from the cluster|data-dir used by this member must be removed"),
            likely("tombstone file has been detected|this node has been removed from the cluster", 10),
        ],
        "This member was removed from the etcd cluster, and cannot come back with its old data.",
        "If it should be a member, stop it, move its etcd data directory away and join it again.",
        "etcdctl member list -w table",
    ),
    Cause(
        "etcd/learner-stuck",
        Link.ETCD,
        [
            likely("too many learner members|waiting for other members to finish joining etcd cluster", 10),
            likely("can only promote a learner member which is in sync|rpc not supported for learner"),
            likely("has not yet been promoted from learner|etcd cluster join failed|etcd join failed & !duplicate"),
        ],
        "etcd takes one new member at a time, and an earlier one has not finished joining.",
        "Join servers one by one. If it lasts, open TCP 2380 to the unfinished member, check that it advertises the "
        "right address, or remove it.",
        "etcdctl member list -w table",
        Nature.WAIT,
    ),
    Cause(
        "etcd/duplicate-name",
        Link.ETCD,
        [
            sure("duplicate node name found|due to duplicate node names"),
            likely("etcdserver: peer urls already exists|etcdserver: member id already exist", 10),
        ],
        "etcd already has a member with this server's name or address: a clone, or this server before it was rebuilt.",
        "Delete the old node, which removes its member, or give this one its own hostname.",
        "etcdctl member list -w table",
    ),
    Cause(
        "etcd/reset-flag-left",
        Link.ETCD,
        [
            sure("cluster-reset was successfully performed"),
            sure("cannot perform cluster-reset while server url is set"),
        ],
        "The server is started with cluster-reset where that cannot apply: the reset is done already, or it is set "
        "to join another server.",
        "Reset once, by hand and without `server` in the configuration. Then start the service without the flag.",
        "grep -rE 'cluster-reset|server\"?:' /etc/rancher/*/config.yaml*; systemctl cat <unit>",
        Nature.LASTING,
    ),
    Cause(
        "etcd/not-enabled",
        Link.ETCD,
        [
            sure("embedded etcd is not enabled|etcd datastore disabled|etcd datastore is not started"),
            likely("etcd disabled & 400|bootstrap", 10),
        ],
        "Something needs embedded etcd, such as a joining server or a snapshot, but the first server runs on SQLite "
        "or an external database.",
        "Restart the first server with cluster-init, which moves SQLite to etcd. With an external database, give "
        "every server the same datastore-endpoint.",
        "ls /var/lib/rancher/*/server/db",
    ),
    Cause(
        "etcd/encryption-key",
        Link.ETCD,
        [
            sure("no matching key was found for the provided|identity transformer tried to read encrypted data"),
            likely(
                "unable to transform key|failed to decrypt data|no matching prefix found & registry|transform|secrets",
                15,
            ),
        ],
        "A server cannot decrypt the secrets in etcd: its encryption configuration differs from the others', after a "
        "broken key rotation or a restore.",
        "Copy the encryption configuration with all its keys from a server that works, restart, and then finish the "
        "rotation.",
        "sha256sum /var/lib/rancher/*/server/cred/encryption-config.json /etc/kubernetes/ssl/encryption.yaml",
    ),
)
