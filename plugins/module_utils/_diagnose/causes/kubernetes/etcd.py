"""The datastore's health: its disk, its size, its quorum and its snapshots."""

from __future__ import annotations

from ..cause import REFUSED, SILENCE, UNRESOLVED, UNTRUSTED, Cause, Link, Nature, likely, possible, sure

CAUSES = (
    Cause(
        "etcd/slow-disk",
        Link.ETCD,
        [
            sure("slow fdatasync"),
            likely("sync duration of & expected less than", 10),
            likely(
                "leader failed to send out heartbeat on time|failed to send out heartbeat on time"
                "|server is likely overloaded",
                10,
            ),
        ],
        "The disk is too slow for etcd, or the node too busy: writes stall, requests time out and controllers lose "
        "their leases.",
        "Put etcd's data on SSD storage that other work does not saturate, and give the VM CPU that is not "
        "overcommitted.",
        "curl -s http://127.0.0.1:2381/metrics | grep wal_fsync_duration; iostat -x 5 3",
    ),
    Cause(
        "etcd/slow-requests",
        Link.ETCD,
        [
            likely(
                "apply request took too long|apply entries took too long|waiting for readindex response took too long"
                "|slow sql"
            ),
            likely("took too long & to execute"),
            possible("guaranteedupdate etcd3|list etcd3 & total time", 15),
            possible(
                "apiserver received an error that is not an metav1.status & deadlineexceedederror"
                "|context deadline exceeded|handler timeout",
                15,
            ),
            possible("unable to return a response in the time allotted", 15),
        ],
        "The datastore answers slowly. A few such lines are normal; many mean a slow disk, too little CPU or memory, "
        "or a slow link between the members.",
        "Measure the disk's latency and the node's load, and move the datastore to faster storage.",
        "iostat -x 5 3; uptime",
        Nature.NOISE,
    ),
    Cause(
        "etcd/lease-lost",
        Link.KUBERNETES,
        [likely("leaderelection lost|leader election lost"), possible("failed to renew lease", 15)],
        "A controller could not renew its lease in time and quit. The API was slow or away, mostly because etcd's "
        "disk is slow or the node is short of CPU or memory.",
        "Look for slow or lost etcd in the lines before, and give etcd faster storage.",
        "journalctl -u <unit> | grep -E 'slow fdatasync|took too long' | tail",
        echo=True,
    ),
    Cause(
        "etcd/full",
        Link.ETCD,
        [
            sure(
                "mvcc: database space exceeded|etcdserver: no space|alarm:nospace|alarm nospace"
                "|database space quota exceeded"
            )
        ],
        "The etcd database has reached its quota, 2 GiB by default, and takes no more writes.",
        "Compact and defragment each member, then run `etcdctl alarm disarm`. Raise quota-backend-bytes, and find "
        "what fills it.",
        "etcdctl endpoint status --cluster -w table; etcdctl alarm list",
    ),
    Cause(
        "etcd/corrupt",
        Link.ETCD,
        [
            sure(
                "walpb: crc mismatch|wal: crc mismatch|failed to get all reachable pages"
                "|failed to recover v3 backend from snapshot|failed to find database snapshot file"
                "|recovering backend from snapshot error|snap: snapshot file doesn't exist"
            ),
            sure(
                "database disk image is malformed|etcdserver: corrupt cluster|alarm:corrupt"
                "|found data inconsistency with peers|wal: max entry size limit exceeded|was the raft log corrupted"
            ),
            likely("bbolt & panic|invalid page type|invalid database|checksum error", 10),
        ],
        "The datastore's files are damaged, as after a power cut or a full disk.",
        "If the other members are healthy, remove this one, move its data directory away and let it join again. "
        "Otherwise restore a snapshot.",
        "etcdctl endpoint health --cluster; ls -l /var/lib/rancher/*/server/db/snapshots /opt/rke/etcd-snapshots",
        Nature.LASTING,
    ),
    Cause(
        "etcd/no-leader",
        Link.ETCD,
        [
            likely(
                "etcdserver: no leader|failed to publish local member to cluster|publish error: etcdserver"
                "|raft no leader",
                5,
            ),
            likely("etcdserver: request timed out|etcdserver: leader changed|etcdserver: unhealthy cluster"),
            likely("lost leader & raft.node"),
            possible("sent msgvote request to|sent msgprevote request to|sent vote request to", 15),
        ],
        "etcd has no leader or cannot commit: half or more of its members are down or cut off, or their disks stall.",
        "Bring the missing members back, with TCP 2379 and 2380 open. If they are gone for good, the quorum is lost: "
        "restore a snapshot, or use --cluster-reset on a survivor.",
        "etcdctl endpoint status --cluster -w table",
        Nature.WAIT,
    ),
    Cause(
        "etcd/peer-down",
        Link.ETCD,
        [
            likely(f"{REFUSED} & @2379|@2380 & !@loopback"),
            possible(
                f"prober detected unhealthy status|health check for peer|failed to reach the peer & !{SILENCE}|x509"
                "|tls",
                15,
            ),
        ],
        "An etcd member does not listen at <target>: it is stopped or crashes, or it was taken away without being "
        "removed from the cluster.",
        "Start it and read its log. If it is gone for good, delete its node, or use `etcdctl member remove`.",
        "etcdctl member list -w table",
        Nature.NOISE,
    ),
    Cause(
        "etcd/not-started",
        Link.ETCD,
        [
            possible(
                "failed to test data store connection|waiting for etcd server to become available"
                "|failed to check local etcd status|failed to get etcd status|failed to test etcd connection",
                20,
            ),
            possible(f"{REFUSED} & @2379 & @loopback", 20),
            possible("retrying of unary invoker failed & deadlineexceeded|deadline exceeded", 15),
            possible(
                "error creating storage|unable to create storage backend|failed to create storage|[-]etcd failed", 15
            ),
        ],
        "The local etcd does not answer. In RKE2 it is a static pod, so a kubelet or containerd that fails, or a "
        "missing image, looks the same as a lost quorum.",
        "Read the kubelet's and containerd's logs under /var/lib/rancher/rke2/agent, then etcd's under /var/log/pods.",
        "tail -n 40 /var/lib/rancher/rke2/agent/logs/kubelet.log /var/log/pods/kube-system_etcd-*/etcd/*.log",
        Nature.NOISE,
        echo=True,
    ),
    Cause(
        "etcd/rke-unhealthy",
        Link.ETCD,
        [
            likely(
                "failed to bring up etcd plane|etcd cluster is unhealthy|etcd cluster is not healthy"
                "|failed to check etcd health"
            )
        ],
        "RKE started etcd and it did not become healthy. Mostly the node keeps certificates or data of an earlier "
        "cluster, the members cannot reach each other, or the clocks differ.",
        "Read etcd's log. Clean a reused node of /etc/kubernetes and /var/lib/etcd, and open TCP 2379 and 2380 in "
        "the firewall.",
        "docker logs --tail 50 etcd",
        echo=True,
    ),
    Cause(
        "etcd/sqlite-overloaded",
        Link.ETCD,
        [likely("database is locked & !rpm|dpkg|dnf|yum", 10)],
        "K3s's SQLite datastore cannot keep up: the disk is slow, or the file has grown because compaction fails.",
        "Move it to a faster disk, or change to embedded etcd by restarting the server with cluster-init.",
        "ls -lh /var/lib/rancher/k3s/server/db",
    ),
    Cause(
        "etcd/s3-refused",
        Link.ETCD,
        [
            likely(
                "failed to test for existence of bucket|failed to initialize s3 client|unable to initialize s3 client"
                f"|failed to check s3 bucket|failed to set s3 server & !{UNTRUSTED}|{UNRESOLVED}|proxyconnect",
                10,
            ),
            likely(
                "failed to upload etcd snapshot|failed to download etcd snapshot from s3"
                "|error received during snapshot upload to s3"
            ),
        ],
        "The S3 store for etcd's snapshots cannot be used: the key, bucket, region or endpoint is wrong, or the key "
        "may not list the bucket.",
        "Correct those settings, let the key list, read, write and delete in the bucket, and take a snapshot to check.",
        "aws s3 ls s3://BUCKET --endpoint-url ENDPOINT",
    ),
    Cause(
        "etcd/data-permissions",
        Link.ETCD,
        [
            likely(
                "cannot access data directory|failed to open wal|failed to open database|member/snap|member/wal"
                "|db/etcd|create snapshot directory error & permission denied|without desired file permission",
                15,
            )
        ],
        "etcd may not use its data directory: after a restore, a move or a change to the CIS profile, the files have "
        "another owner, mode or SELinux label.",
        "Give the directory to the user that etcd runs as, with mode 0700, and run `restorecon -R` on it.",
        "ls -laZ /var/lib/rancher/*/server/db/etcd /var/lib/etcd",
    ),
    Cause(
        "etcd/restore-failed",
        Link.ETCD,
        [
            likely(
                "failed to restore etcd snapshot|failed to run etcd restore container"
                "|etcd snapshots are not consistent|snapshot missing hash|snapshot path does not exist"
                "|etcd restore failed"
            )
        ],
        "The snapshot could not be restored: its file is missing on a node, differs between the nodes, or is damaged "
        "or no snapshot at all.",
        "Check the name and size, put the same file on each etcd node for RKE1, or take an older snapshot.",
        "sha256sum /var/lib/rancher/*/server/db/snapshots/* /opt/rke/etcd-snapshots/*",
        echo=True,
    ),
    Cause(
        "etcd/external-datastore",
        Link.ETCD,
        [likely(f"building kine|creating storage endpoint & !{UNRESOLVED}|x509|database disk image", 5)],
        "The server cannot use its SQL datastore: the datastore-endpoint is malformed, the database is out of reach, "
        "or it refuses the login.",
        "Write it as postgres://USER:PASSWORD@HOST:5432/NAME or mysql://USER:PASSWORD@tcp(HOST:3306)/NAME, quoted, "
        "and test the login from this node.",
        "nc -vz -w 5 DATABASE PORT",
    ),
)
