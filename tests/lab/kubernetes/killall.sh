#!/bin/sh
# Like RKE2's, it stops the service and every container.
systemctl stop 'rke2-*.service'
rm -f /run/systemd/system/rke2-*.service
systemctl daemon-reload
for shim in $(pgrep -f '^[^ ]*containerd-shim'); do
    pkill -KILL -P "$shim"
    kill -KILL "$shim"
done
exit 0
