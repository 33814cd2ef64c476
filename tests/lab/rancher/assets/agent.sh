#!/bin/sh
# The lab's system agent: it asks Rancher for its plan until it gets it, and installs nothing.
field() {
    sed "s/.*$1\([^\\\"]*\).*/\1/" "$state/rancher2_connection_info.json"
}

state=$1
url="$(field 'server: ')/api/v1/namespaces/fleet-default/secrets/$(field '"secretName": "')"
device=$(ip route show default | sed -n 's/.* dev \([^ ]*\).*/\1/p' | head -n 1)
address=$(ip -4 -o address show scope global ${device:+dev "$device"} | sed -n 's/.* inet \([^/]*\).*/\1/p' | head -n 1)
[ -f "$state/ca.pem" ] && export CURL_CA_BUNDLE="$state/ca.pem"

until said=$(echo "header = \"Authorization: Bearer $(field 'token: ')\"" | curl -fsS --max-time 10 -o /dev/null \
    -K - -H "X-Lab-Hostname: $(uname -n)" -H "X-Lab-Address: $address" "$url" 2>&1); do
    echo "time=\"$(date -Iseconds)\" level=error msg=\"error while connecting to Kubernetes cluster: $said\""
    sleep 1
done
exec sleep infinity
