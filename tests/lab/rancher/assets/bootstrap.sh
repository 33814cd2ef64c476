# What a machine of the driver needs of Rancher's installer: it retries for ever until it reaches Rancher, and only
# then stores the proxy for the agent. The stand-in lets the machine join by itself, so no agent is installed.
until status=$(curl -sSk --connect-timeout 60 -w '%{http_code}' -o /dev/null "$CATTLE_SERVER/cacerts") && [ "$status" = 200 ]; do
    echo "[ERROR]  $status received while downloading the CA certificate. Trying again in 5 seconds" >&2
    sleep 5
done
umask 077
env | grep -E '^(HTTPS?|NO)_PROXY=' >/etc/systemd/system/rancher-system-agent.env
exit 0
