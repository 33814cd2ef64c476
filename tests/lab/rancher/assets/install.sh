# The lab's installer. It keeps the contract of Rancher's: the options and variables, the files, the requests, the
# endless retries, the test for a curl that is a program, and the token among curl's arguments.
config=/etc/rancher/agent
state=${CATTLE_AGENT_VAR_DIR:-/var/lib/rancher/agent}
etcd=false controlplane=false worker=false trust=

stop() {
    echo "[FATAL]  $1" >&2
    exit 1
}

# fetch WHAT FILE CURL-ARGUMENTS...
fetch() {
    what=$1 file=$2
    shift 2
    until status=$(curl -sS --connect-timeout 60 --write-out '%{http_code}' $trust -o "$file" "$@") && [ "$status" = 200 ]; do
        echo "[ERROR]  $status received while downloading $what. Trying again in 5 seconds" >&2
        sleep 5
    done
}

[ "$(id -u)" = 0 ] || stop "Only root can install the agent."
while [ $# -gt 0 ]; do
    case $1 in
    --etcd) etcd=true ;;
    --controlplane) controlplane=true ;;
    --worker) worker=true ;;
    --server) CATTLE_SERVER=$2 && shift ;;
    --token) CATTLE_TOKEN=$2 && shift ;;
    --ca-checksum) CATTLE_CA_CHECKSUM=$2 && shift ;;
    --node-name) CATTLE_NODE_NAME=$2 && shift ;;
    --address) CATTLE_ADDRESS=$2 && shift ;;
    --internal-address) CATTLE_INTERNAL_ADDRESS=$2 && shift ;;
    --label) CATTLE_LABELS=${CATTLE_LABELS:+$CATTLE_LABELS,}$2 && shift ;;
    --taint | --taints) CATTLE_TAINTS=${CATTLE_TAINTS:+$CATTLE_TAINTS,}$2 && shift ;;
    *) stop "Unknown argument ($1)" ;;
    esac
    shift
done
[ -n "$CATTLE_TOKEN" ] || stop "No token."
[ "$etcd$controlplane$worker" != falsefalsefalse ] || [ "$CATTLE_ROLE_NONE" = true ] || stop "No role."
[ -x "$(command -v curl)" ] || stop "No curl."
[ -n "$CATTLE_CA_CHECKSUM" ] || [ "$STRICT_VERIFY" != true ] || stop "Strict verification needs a CA checksum."

umask 077
mkdir -p "$config" "$state" /usr/local/bin
if [ -n "$CATTLE_CA_CHECKSUM" ]; then
    fetch "the CA certificate" "$state/ca.pem" --insecure "$CATTLE_SERVER/cacerts"
    [ "$(sha256sum <"$state/ca.pem")" = "$CATTLE_CA_CHECKSUM  -" ] || stop "cacerts does not match --ca-checksum."
    trust="--cacert $state/ca.pem"
fi
fetch "the health check" /dev/null "$CATTLE_SERVER/healthz"
fetch "the agent" /usr/local/bin/rancher-system-agent "$CATTLE_AGENT_BINARY_BASE_URL/rancher-system-agent-amd64"
chmod 755 /usr/local/bin/rancher-system-agent
echo "connectionInfoFile: $state/rancher2_connection_info.json" >"$config/config.yaml"
[ -s "$config/cattle-id" ] || head -c 512 /dev/urandom | sha256sum | cut -c 1-63 >"$config/cattle-id"

fetch "the connection information" "$state/connection.tmp" -H "Authorization: Bearer $CATTLE_TOKEN" \
    -H "X-Cattle-Id: $(cat "$config/cattle-id")" -H "X-Cattle-Node-Name: $CATTLE_NODE_NAME" \
    -H "X-Cattle-Role-Etcd: $etcd" -H "X-Cattle-Role-Control-Plane: $controlplane" -H "X-Cattle-Role-Worker: $worker" \
    -H "X-Cattle-Address: $CATTLE_ADDRESS" -H "X-Cattle-Internal-Address: $CATTLE_INTERNAL_ADDRESS" \
    -H "X-Cattle-Labels: $CATTLE_LABELS" -H "X-Cattle-Taints: $CATTLE_TAINTS" "$CATTLE_SERVER/v3/connect/agent"
mv "$state/connection.tmp" "$state/rancher2_connection_info.json"

unit=/etc/systemd/system/rancher-system-agent
(export HTTP_PROXY HTTPS_PROXY NO_PROXY && env | grep -E '^(HTTPS?|NO)_PROXY=') >"$unit.env"
umask 022
cat >"$unit.service" <<UNIT
[Service]
EnvironmentFile=-$unit.env
ExecStart=/usr/local/bin/rancher-system-agent $state
Restart=always
RestartSec=5s
[Install]
WantedBy=multi-user.target
UNIT
systemctl daemon-reload
systemctl enable rancher-system-agent
systemctl restart rancher-system-agent
exit 0
