#!/bin/sh
# The lab's cluster agent. Like Rancher's it is a Go client in a pod, with the cluster's agentEnvVars, that must reach
# the API's Service address and then Rancher. It opens no tunnel: it hands over its login, and Rancher dials a node.
set -e
kubectl get namespace kube-system
while true; do
    kubectl --server "$CATTLE_SERVER" --certificate-authority /cattle-credentials/ca \
        --token "$(cat /cattle-credentials/token)" \
        get --raw "/v3/connect/register?token=$(cat /var/run/secrets/kubernetes.io/serviceaccount/token)"
    sleep 600
done
