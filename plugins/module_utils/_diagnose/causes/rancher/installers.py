"""The install scripts of Rancher's agent, RKE2 and K3s, and settings that RKE and RKE2 refuse at their start."""

from __future__ import annotations

from ..cause import Cause, Link, likely, sure

CAUSES = (
    Cause(
        "node/installer-needs-root",
        Link.HOST,
        [sure("this script must be run as root|you need to be root to perform this install")],
        "The installer was not run as root.",
        "Put sudo before the `sh` that reads the script, not before curl.",
        "id -u",
    ),
    Cause(
        "node/no-curl",
        Link.HOST,
        [sure("can not find curl|curl: command not found|curl: not found")],
        "The node has no curl, with which the installer downloads the agent.",
        "Install curl in the template. A package list in the cloud-config works only once the node has its proxy.",
        "command -v curl",
    ),
    Cause(
        "node/download-damaged",
        Link.HOST,
        [sure("download sha256 does not match"), likely("checksum validation failed for", 15)],
        "A downloaded file does not match its checksum: it was cut short, a proxy put its own page in its place, or "
        "the files of an offline install are of different releases.",
        "Look at the file, and download it and its checksums again from one release.",
        "file FILE; sha256sum FILE",
    ),
    Cause(
        "node/mixed-install",
        Link.HOST,
        [sure("install on host with existing tarball installation|install on host with existing rke2 rpms")],
        "RKE2 is already installed here by the other method, from RPMs or from the tarball.",
        "Set INSTALL_RKE2_METHOD to the method that is there. rke2-uninstall.sh would delete the node's data.",
        "rpm -qa 'rke2*'; ls /usr/local/bin/rke2 /opt/rke2/bin/rke2",
    ),
    Cause(
        "node/agent-id-lost",
        Link.AGENT,
        [sure("cattle id was empty|cattle id could not be persisted")],
        "The file with the agent's id is empty or cannot be written, as on a full or read-only disk.",
        "Make room, delete the empty /etc/rancher/agent/cattle-id, and run the registration command again.",
        "df /etc/rancher; ls -l /etc/rancher/agent/cattle-id",
    ),
    Cause(
        "node/agent-file-mode",
        Link.AGENT,
        [sure("which was not expected 0600")],
        "Rancher's agent refuses a file of its own whose mode is not 0600, as after a recursive chmod.",
        "Run chmod 600 on the file that the line names, and restart rancher-system-agent.",
        "ls -l /etc/rancher/agent /var/lib/rancher/agent",
    ),
    Cause(
        "node/no-join-token",
        Link.AGENT,
        [sure("server/node-token|server/token & no such file or directory")],
        "There is no join token on this machine: it is an agent and no server, or its server has never started.",
        "Read the token on the first server, once that runs.",
        "systemctl status rke2-server k3s",
    ),
    Cause(
        "node/rke-refuses-file",
        Link.RANCHER,
        [
            sure("cluster can't have duplicate node"),
            sure("for host & address|user|role & is not provided|is not recognized"),
            likely("failed to validate cluster & !etcd plane", -5),
        ],
        "RKE refuses the cluster's settings before it touches a node, for the reason in this line.",
        "Correct that setting. Each node needs an address, a user, a known role and a name of its own.",
        "grep -A8 -e '- address:' cluster.yml",
    ),
    Cause(
        "cni/refused-choice",
        Link.CNI,
        [
            sure("multus must be used alongside another primary cni|if multus is the first value"),
            sure("weave cni support is removed|unsupported network plugin"),
            sure("network plugin & does not support ipv6|does not support configuring mtu"),
        ],
        "The distribution refuses the chosen CNI, or this use of it.",
        "In RKE2, list Multus first and one other CNI after it. In RKE, Weave ends with Kubernetes 1.29, and not "
        "every plugin has dual stack or an MTU setting.",
        "grep -r -A3 -e cni -e plugin: /etc/rancher/rke2/config.yaml* cluster.yml",
    ),
)
