"""The shell that every cluster's settings script has in common, for dash and bash."""

from __future__ import annotations

from ..._node import system_files
from ..shell import FIND_TRUST_STORE, PUT_HOSTS, REPLACE_BLOCK

FOLDER = "/var/lib/drover-settings"
SCRIPT = f"{FOLDER}/apply.sh"
SERVICE, REPORTER = "drover-settings", "drover-report"
VARIABLE = "DROVER_NODE"  # of the cluster's agents
ANNOTATION = "drover.rancher/settings"

_EDITING = r"""
# Files are edited as a copy, and then rewritten in place: /etc/hosts may be a bind mount, and labels must stay.
rewrite() {
  target=$1
  shift
  awk "$@" "$target" > "$copy.new"
  mv "$copy.new" "$target"
}
keep_copy_as() {
  [ -e "$1" ] && [ "$(cat "$copy")" = "$(cat "$1")" ] && return
  mkdir -p "${1%/*}"
  cat "$copy" > "$1"
  changed=yes
}
# clear_block FILE MARK: also brings back the lines that were set aside, in place of what was left of them.
clear_block() {
  rewrite "$1" -v mark="$2" '
    function is_rest(  i) {
      for (i = 1; i <= NF; i++) if (!index(" " back " ", " " $i " ")) return 0
      return NF > 1
    }
    $0 == "# BEGIN " mark { printf "%s", old; old = $0 "\n"; next }
    old != "" { old = ($0 == "# END " mark) ? "" : old $0 "\n"; next }
    index($0, off = "# " mark " disabled: ") == 1 {
      print back = substr($0, length(off) + 1); gsub(/\t/, " ", back); next
    }
    { if (!is_rest()) print; back = "" }
    END { printf "%s", old }
  '
}
# edit FILE MARK [COMMAND...]: takes our lines out of the file. The command puts the new ones into $copy.
edit() {
  file=$1 mark=$2
  shift 2
  [ $# != 0 ] || grep -qsF "$mark" "$file" || return 0
  if [ -e "$file" ]; then cat "$file"; fi > "$copy"
  undo=$(sed -n 's/^# undo://p' "$copy")
  clear_block "$copy" "$mark"
  "$@"
  keep_copy_as "$file"
  case $undo in
    *created*) [ -s "$file" ] || rm "$file" ;;
    *mode=0644*) grep -q '^# undo: mode=' "$file" || chmod 644 "$file" ;;
  esac
}
private() {
  mkdir -p "${1%/*}"
  [ -e "$1" ] || (umask 077 && : > "$1")
  chmod 600 "$1"
}
fail() {
  echo "$*" >&2
  exit 1
}
"""

_TRUST = rf"""
find_trust_store() {{
{FIND_TRUST_STORE}}}
# put_trust: the CAs are in $folder/cas.
put_trust() {{
  find_trust_store
  if [ "$(cat "$anchors"/drover-ca-*.crt 2> /dev/null)" != "$(cat "$folder"/cas/* 2> /dev/null)" ]; then
    : > "$folder/bundle-outdated"
    mkdir -p "$anchors"
    rm -f "$anchors"/drover-ca-*.crt
    # Debian's program notices neither a file that is gone nor new content under an old name, and keeps their links.
    [ ! -d /etc/ssl/certs ] || find /etc/ssl/certs/ -maxdepth 1 -lname '*drover-ca-*' -delete
    for file in "$folder"/cas/*; do [ ! -f "$file" ] || cat "$file" > "$anchors/${{file##*/}}"; done
  fi
  [ ! -e "$folder/bundle-outdated" ] || "$update"
  rm -f "$folder/bundle-outdated"
}}
"""

_PROXY = r"""
# put_variables FILE: those on standard input take the place of its proxy.
put_variables() {
  [ -f "$1" ] || return 0
  { grep -Eiv '^(https?|no)_proxy=' "$1" || true; cat; } > "$copy"
  keep_copy_as "$1"
}
# Rancher's installers copy the proxy from the agent's environment, so nothing else would ever take it out.
forget_proxy() {
  for file in "$@"; do
    if grep -qsFf "$folder/last-proxy" "$file"; then put_variables "$file" < /dev/null; fi
  done
}
# A VM's cloud-config may have installed this. It would copy the login into files that every user reads.
stop_copying_the_login() {
  [ -e /etc/systemd/system/drover-proxy-login.path ] || return 0
  systemctl disable --now drover-proxy-login.path
  rm -rf /etc/systemd/system/drover-proxy-login.* /etc/drover/proxy-login.sh
}
"""

_KEYS = r"""
default_account() {
  cat /etc/cloud/cloud.cfg /etc/cloud/cloud.cfg.d/*.cfg 2> /dev/null |
    awk '$1 == "default_user:" { inside = 1 } inside && $1 == "name:" { name = $2; inside = 0 } END { print name }' |
    tr -d "\"'"
}
# Those that the VM's cloud-config gave are in no block.
drop_former_keys() {
  rewrite "$copy" -v former=" $former " -v kept=" $kept " '
    { for (i = 1; i <= NF; i++) if (index(former, " " $i " ") && !index(kept, " " $i " ")) next; print }
  '
}
replace_keys() {
  drop_former_keys
  [ -z "$1" ] || printf '%s' "$1" | put_block "$copy"
}
# put_keys ACCOUNT MARK BLOCK
put_keys() {
  home=$(getent passwd "$1" | cut -d: -f6)
  [ -n "$1" ] && [ -n "$home" ] || return 0
  keys=$(sshd -T -C "user=$1,host=localhost,addr=127.0.0.1" 2> /dev/null |
    awk '$1 == "authorizedkeysfile" { print $2 }')
  case $keys in
    /*%u*) keys=$(echo "$keys" | sed "s,%u,$1,") ;;
    '' | none | /*) keys=$home/.ssh/authorized_keys ;;
    *) keys=$home/${keys#%h/} ;;
  esac
  [ -n "$3" ] || [ -s "$keys" ] || return 0
  [ ! -L "$keys" ] && [ ! -L "${keys%/*}" ] || fail "$keys is behind a symbolic link"
  [ -d "${keys%/*}" ] || install -d -m 700 -o "$1" -g "$(id -g "$1")" "${keys%/*}"
  [ -e "$keys" ] || install -m 600 -o "$1" -g "$(id -g "$1")" /dev/null "$keys"
  edit "$keys" "$2" replace_keys "$3"
  restorecon "${keys%/*}" "$keys" 2> /dev/null || true
  [ -z "$3" ] || has_keys=yes
}
"""

_INSTALL_CHRONY = " ||\n    ".join(
    f"{{ command -v {manager} && timeout 90 {' '.join(command)} chrony; }}"
    for manager, command in system_files.INSTALLERS.items()
)
_TIME = rf"""
# Debian's chronyd.service and ntpd.service are aliases, so the real names come first.
daemons='chrony chronyd ntpsec ntp ntpd systemd-timesyncd'
time_configs='/etc/chrony/chrony.conf /etc/chrony.conf /etc/ntpsec/ntp.conf /etc/ntp.conf'
time_parts='/etc/chrony/conf.d/*.conf /etc/chrony/sources.d/*.sources /etc/chrony.d/*.conf'
find_daemon() {{
  for state in is-active is-enabled cat; do
    for daemon in $daemons; do
      [ "$(systemctl is-enabled "$daemon" 2>&1)" != masked ] && systemctl $state "$daemon" > /dev/null 2>&1 && return
    done
  done
  return 1
}}
provide_daemon() {{
  find_daemon && return
  {_INSTALL_CHRONY} || true
  find_daemon || fail 'there is no time daemon, and chrony could not be installed'
}}
# Other servers could outvote the site's. ntpd names its reference clocks as 127.127.t.u.
set_servers_aside() {{
  rewrite "$copy" -v off="# $mark disabled: " '
    $1 ~ /^(server|pool)$/ && $2 !~ /^127\.127\./ {{ printf "%s", off }}
    {{ print }}
  '
}}
put_servers() {{
  set_servers_aside
  put_block "$copy"
}}
"""

_RUNNING = rf"""
# apply [PART...]: one that fails does not stop the others.
apply() {{
  [ $# != 0 ] || set -- $parts
  exec 9> "$folder/lock"
  flock 9
  echo "$digest $(date +%s) it did not finish" > "$folder/outcome"
  errors=
  for part in "$@"; do
    said=$(sh -e "$0" "apply_$part" 2>&1 9>&-) && continue
    errors="$errors $part: $(printf '%s' "$said" | tail -n 1 | sed "s,^$0: [0-9line ]*: ,,; s,://[^/ ]*@,://,g");"
  done
  echo "$digest${{errors:+ $(date +%s)${{errors%;}}}}" | tee "$folder/outcome"
}}
# What the agent reads once, at its start.
fingerprint() {{
  find_trust_store
  cat "$anchors"/drover-ca-*.crt /etc/default/rancher-system-agent 2> /dev/null | sha256sum
}}
restart_agent() {{
  [ "$(fingerprint)" != "$(cat "$folder/agent-has" 2> /dev/null)" ] || return 0
  # As Rancher's installer does, give a plan that is under way five minutes. Its result is saved a moment later.
  for _ in $(seq 300); do [ -e "$agent_folder/interlock/applyinator-active" ] && sleep 1 || break; done
  sleep 2
  now=$(fingerprint)
  systemctl try-restart rancher-system-agent && echo "$now" > "$folder/agent-has"
}}
kubelet_setting() {{
  tr ',{{}}' '\n' < "$data_folder/agent/kubelet.kubeconfig" | sed -En "s/^[ -]*\"?$1\"?: *\"?([^\" ]+).*/\1/p"
}}
# call_api METHOD PATH TYPE BODY
call_api() {{
  curl -q -fsSg -m 10 --noproxy '*' --cacert "$(kubelet_setting certificate-authority)" \
    --cert "$(kubelet_setting client-certificate)" --key "$(kubelet_setting client-key)" \
    -X "$1" -H "Content-Type: application/$3" -d "$4" "$(kubelet_setting server)$2"
}}
annotate() {{
  review='{{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}}'
  node=$(call_api POST /apis/authentication.k8s.io/v1/selfsubjectreviews json "$review" |
    sed -n 's/.*"system:node:\([^"]*\)".*/\1/p')
  outcome=$(tr -cd ' !#-[]-~' < "$folder/outcome" | cut -c-600)
  # Before Kubernetes 1.28 there is no such review.
  call_api PATCH "/api/v1/nodes/${{node:-$(uname -n | tr A-Z a-z)}}" merge-patch+json \
    "{{\"metadata\": {{\"annotations\": {{\"{ANNOTATION}\": \"$outcome\"}}}}}}" > /dev/null
}}
# It runs apart, because Kubernetes starts only after `apply`, and the agent's plan may be waiting for that.
report() {{
  restart_agent
  until annotate 2> /dev/null; do sleep 3; done
  [ "$(cat "$folder/outcome")" != "$digest" ] || return 0
  sleep 20
  systemctl --no-block start {SERVICE}.service
}}
"""

FUNCTIONS = f"""\
umask 022
export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
folder={FOLDER}
copy=$folder/copy
{_EDITING}{REPLACE_BLOCK}{PUT_HOSTS}{_TRUST}{_PROXY}{_KEYS}{_TIME}{_RUNNING}"""
