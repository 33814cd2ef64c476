"""Rancher's agents on their way to the server."""

from __future__ import annotations

from ..cause import CUT_OFF, UNREACHABLE, Cause, Link, Nature, likely, possible, sure

_PING = "ping is not accessible"
_TO_RANCHER = "v3/connect|system-agent-install.sh|v3/import|v3/settings/cacerts|connecting to kubernetes cluster"
_TUNNEL = "failed to connect to proxy|remotedialer proxy error"
_INSTALLING = "received while downloading|received while testing"
_OWN_TUNNEL = "v1-rke2|v1-k3s|@9345|@6443"
_AGENT_LOG = "kubectl -n cattle-system logs -l app=cattle-cluster-agent --tail 50"

CAUSES = (
    Cause(
        "rancher/unreachable-from-node",
        Link.AGENT,
        [
            likely(f"{_PING} & !404|502|503|504|resolve|resolving|@loopback", 10),
            likely(f"{_TO_RANCHER} & {UNREACHABLE} & !@loopback", 10),
            likely(f"{_TUNNEL} & {UNREACHABLE} & @443|@8443|@80 & !{_OWN_TUNNEL}", 10),
            likely("000 received while|error while connecting to rancher|while testing necessity of ca", -1),
            possible("curl: (7)|curl: (28) & @named|@node & @443|@8443", 15),
        ],
        "The agent cannot connect to Rancher at <server>: a firewall or the load balancer blocks port <server_port>, "
        "the name points to the wrong address, or the call takes the wrong side of the proxy.",
        "Open that port from nodes and pods, check DNS and server-url, and put Rancher in NO_PROXY (or set "
        "rancher.via_proxy). If only pods fail, check the CNI and the node's firewall.",
        "curl -kv -m 10 https://<server>:<server_port>/ping  # on the node, then in a pod",
    ),
    Cause(
        "rancher/bad-server-url",
        Link.RANCHER,
        [
            sure(f"{_PING}|v3/connect|system-agent-install.sh|v3/import & @loopback"),
            likely("waiting for server-url setting to be set|server-url setting is not set"),
            possible(f"{_PING} & 404", 10),
        ],
        "Rancher's server-url is unset, or leads the agent to something other than Rancher, such as localhost or "
        "another ingress host.",
        "Set server-url to an address that nodes and pods can reach, and register again.",
        "kubectl get settings.management.cattle.io server-url",
    ),
    Cause(
        "rancher/no-websocket",
        Link.AGENT,
        [
            likely(f"websocket: bad handshake & !cluster not found|401|502|503|504|{_OWN_TUNNEL}", 5),
            likely("error during websocket handshake|the client is not using the websocket protocol", 5),
        ],
        "The WebSocket upgrade did not get through: the load balancer, ingress or reverse proxy in front of Rancher "
        "drops it. The word proxy in the line means Rancher's tunnel.",
        "Pass the Upgrade, Connection, Host and X-Forwarded-Proto headers over HTTP/1.1, or balance at TCP level. If "
        "nodes use a corporate proxy, put Rancher in NO_PROXY.",
        "curl -ki --http1.1 -H 'Connection: Upgrade' -H 'Upgrade: websocket' https://<server>/v3/connect",
    ),
    Cause(
        "rancher/tunnel-dropped",
        Link.AGENT,
        [
            likely(f"websocket: close 1006|tunnel disconnect & !{_OWN_TUNNEL}"),
            possible(
                f"remotedialer proxy error|error in remotedialer server & {CUT_OFF}|read tcp & !{_OWN_TUNNEL}", 15
            ),
        ],
        "The agent's WebSocket to Rancher keeps being cut: a load balancer's or proxy's idle timeout, ingress reloads, "
        "or Rancher restarting.",
        "Raise the read and idle timeouts of the load balancer and ingress to 30 minutes, and look for restarts of the "
        "Rancher pods.",
        "kubectl -n cattle-system get pods -l app=rancher",
        Nature.NOISE,
    ),
    Cause(
        "rancher/agent-token-refused",
        Link.AGENT,
        [
            sure(f"cluster not found|failed authentication|response status: 401 & {_TUNNEL} & !{_OWN_TUNNEL}"),
            likely("401 received while|403 received while", 15),
            likely("failed to handle tunnel request & cluster not found|401"),
        ],
        "Rancher does not know the agent's token: the cluster was deleted or made again, Rancher was reinstalled or "
        "restored, or the node kept an old registration.",
        "Clean up the old agent and its cattle-credentials secret, and register with the cluster's current command.",
        "kubectl get clusterregistrationtokens.management.cattle.io -A",
    ),
    Cause(
        "rancher/backend-down",
        Link.RANCHER,
        [
            sure(f"{_TUNNEL}|{_PING} & 502|503|504 & !{_OWN_TUNNEL}|from proxy|tunnel failed|dial tcp"),
            likely(f"{_INSTALLING} & 502 received|503 received|504 received", 10),
        ],
        "The load balancer or ingress answers, but no Rancher pod stands behind it, or a proxy on the way cannot reach "
        "Rancher.",
        "Check that the Rancher pods are ready and the load balancer's targets healthy, and that Rancher is in the "
        "nodes' NO_PROXY.",
        "kubectl -n cattle-system get pods,endpoints",
    ),
    Cause(
        "rancher/no-connection-info",
        Link.AGENT,
        [
            likely("500 received while downloading rancher connection|failed to download rancher connection"),
            likely("000 received while downloading rancher connection|unable to parse connection info file"),
            likely("connection info file not found|downloaded connection info failed validation"),
            likely("failure to retrieve rancher connection information|connection info missing required"),
        ],
        "The node reaches Rancher, but Rancher does not hand out its connection details: its provisioning controllers "
        "or webhook are stuck, or the node still has the ID of an old registration.",
        "Check Rancher's log and the capi-controller-manager and rancher-webhook pods. Uninstall the agent, remove "
        "/etc/rancher/agent, and register again.",
        "kubectl -n fleet-default get machines.cluster.x-k8s.io; kubectl get pods -A | grep -e capi -e webhook",
        Nature.WAIT,
        cured_by="successfully downloaded rancher connection information",
    ),
    Cause(
        "rancher/bad-registration-command",
        Link.AGENT,
        [
            sure("you must select at least one role|cattle_token was not set|cattle_server was not set"),
            sure("is a required option & --token|--server|--address"),
        ],
        "The registration command is incomplete: it lacks a role, the token or the server.",
        "Copy the whole command from Rancher, with --etcd, --controlplane or --worker.",
        "history | grep system-agent-install",
        Nature.LASTING,
    ),
    Cause(
        "rancher/cluster-agent-absent",
        Link.ADDONS,
        [
            likely("waiting for cluster agent to connect|cluster agent is not connected|cluster agent is not ready"),
            likely("cluster agent disconnected|waiting for api to be available|failed to find session for client"),
            likely("clusterunavailable 503"),
            likely("cattle-cluster-agent & crashloopbackoff|back-off restarting"),
        ],
        "cattle-cluster-agent has not connected to Rancher. Its log says why: mostly its pod cannot resolve Rancher's "
        "name (DNS), reach it (CNI, firewall, proxy) or trust its certificate, or cannot be scheduled.",
        "Diagnose that pod's log. If it is Pending, look at the nodes' taints, the cloud provider and the CNI.",
        _AGENT_LOG,
        Nature.WAIT,
    ),
    Cause(
        "rancher/api-unreachable",
        Link.ADDONS,
        [likely("failed to communicate with api server|cluster health check failed|error while applying agent yaml")],
        "Rancher cannot reach the cluster's API server through the agent's tunnel: the agent is down or disconnected, "
        "or the API server or etcd is unhealthy or overloaded.",
        "Check the control-plane nodes, then the log of cattle-cluster-agent, and restart the agent.",
        f"kubectl get --raw /readyz; {_AGENT_LOG}",
        echo=True,
    ),
)
