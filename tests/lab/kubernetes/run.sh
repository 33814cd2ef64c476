#!/bin/sh
# The lab's installer image. Like Rancher's, it restarts RKE2 when the stamp, RKE2_* or the proxy has changed.
set -e
unit=rke2-${INSTALL_RKE2_EXEC:-server}
kept=/var/lib/rancher/rke2/system-agent-installer
mkdir -p "$kept"
before=$(cat "$kept"/* 2>/dev/null || true)

tar -xzf rke2.tar.gz -C /usr/local
echo "EnvironmentFile=-$kept/rke2-sa.env" >>"/usr/local/lib/systemd/system/$unit.service"
umask 077
env | grep -Ei '^(RKE2_|(NO|HTTP|HTTPS)_PROXY)' | sort >"$kept/rke2-sa.env"
if [ -n "$RESTART_STAMP" ]; then echo "$RESTART_STAMP" >"$kept/rke2_restart_stamp"; fi

systemctl daemon-reload
systemctl enable "$unit"
if [ "$INSTALL_RKE2_SKIP_START" != true ] && [ "$before" != "$(cat "$kept"/*)" ]; then
    systemctl --no-block restart "$unit"
fi
