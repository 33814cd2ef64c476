"""The keys that RancherOS 1.5 reads at boot. Its own validator knows fewer: it does not look inside several maps."""

from __future__ import annotations

from .shapes import ANY, FLAG, LIST, NUMBER, TEXT, TEXTS, each, either, exactly, list_of, map_of, needing, record

_STRING = exactly("text")
_STRING_OR_STRINGS = either(_STRING, list_of(_STRING))
_PAIRS = either(list_of(_STRING), map_of(exactly("text", "int")), exactly())
_TEXT_MAP = map_of(TEXT)

_INTERFACE = record(
    each(TEXT, "match address gateway gateway_ipv6 dhcp_args bridge bond vlans wifi_network"),
    each(FLAG, "dhcp ipv4ll"),
    each(TEXTS, "addresses pre_up post_up"),
    mtu=NUMBER,
    bond_opts=_TEXT_MAP,
)
_WIFI = record(
    each(TEXT, "ssid psk address gateway pairwise group eap identity anonymous_identity key_mgmt password"),
    each(NUMBER, "scan_ssid priority eapol_flags"),
    each(TEXTS, "ca_certs client_certs private_keys private_key_passwds phases"),
)
_NETWORK = record(
    each(TEXT, "http_proxy https_proxy no_proxy"),
    each(TEXTS, "pre_cmds post_cmds"),
    dhcp_timeout=NUMBER,
    dns=record(each(TEXTS, "nameservers search")),
    interfaces=map_of(_INTERFACE),
    wifi_networks=map_of(_WIFI),
    modem_networks=map_of(record(each(TEXT, "apn extra_args"))),
)
_DOCKER = record(
    each(TEXT, "engine bridge bip config_file containerd exec_root group graph log_driver pid_file registry_mirror"),
    each(TEXT, "storage_driver storage_context server_cert server_key ca_cert ca_key"),
    each(FLAG, "tls exec debug live_restore restart selinux_enabled userland_proxy"),
    each(TEXTS, "host insecure_registry tls_args extra_args environment"),
    log_opts=_TEXT_MAP,
)
_SERVICE = record(
    each(TEXT, "image build dockerfile container_name name hostname domainname user working_dir restart"),
    each(TEXT, "net pid uts ipc mac_address cgroup_parent cpuset log_driver volume_driver"),
    each(FLAG, "privileged read_only stdin_open tty"),
    each(NUMBER, "cpu_quota cpu_shares mem_limit memswap_limit"),
    each(TEXTS, "ports expose volumes volumes_from devices cap_add cap_drop security_opt external_links extra_hosts"),
    each(_STRING_OR_STRINGS, "command entrypoint dns dns_search env_file"),
    each(_PAIRS, "environment links"),
    labels=either(list_of(_STRING), map_of(_STRING), exactly()),
    log_opt=_TEXT_MAP,
    ulimits=either(map_of(either(exactly("int"), needing("soft hard", record(each(NUMBER, "soft hard"))))), exactly()),
)
_STATE = record(
    each(TEXT, "directory fstype dev script oem_fstype oem_dev boot_fstype boot_dev"),
    each(FLAG, "wait required mdadm_scan lvm_scan cryptsetup rngd"),
    autoformat=TEXTS,
)
_RANCHER = record(
    each(TEXT, "console resize_device"),
    each(NUMBER, "shutdown_timeout http_load_retries"),
    each(FLAG, "debug rm_usr no_sharedroot log force_console_rebuild recovery hypervisor_service preload_wait"),
    each(TEXTS, "disable modules restart_services"),
    each(_TEXT_MAP, "environment sysctl"),
    each(_DOCKER, "docker system_docker bootstrap_docker"),
    each(map_of(either(_SERVICE, exactly())), "services bootstrap"),
    cloud_init_services=map_of(_SERVICE),
    network=_NETWORK,
    services_include=map_of(FLAG),
    repositories=map_of(record(url=TEXT)),
    registry_auths=map_of(record(each(TEXT, "username password auth email serveraddress identitytoken registrytoken"))),
    ssh=record(keys=_TEXT_MAP, daemon=FLAG, port=NUMBER, listen_address=TEXT),
    state=_STATE,
    upgrade=record(each(TEXT, "url image rollback policy")),
    cloud_init=record(datasources=TEXTS),
    defaults=record(each(TEXT, "hostname system_docker_logs"), docker=_DOCKER, network=_NETWORK),
)

RANCHEROS_KEYS = record(
    each(LIST, "runcmd bootcmd"),
    hostname=TEXT,
    ssh_authorized_keys=TEXTS,
    write_files=list_of(needing("path", record(each(TEXT, "path content encoding owner permissions container")))),
    mounts=list_of(TEXTS),
    rancher=_RANCHER,
    EXTRA_CMDLINE=ANY,
)

_KERNEL_ONLY = "It works only as a kernel parameter; log in with ssh_authorized_keys."
_DOCKER_ADVICE = {
    "args": "Rename it to extra_args.",
    "insecure_registries": "Rename it to insecure_registry.",
    "registry_mirrors": "Use registry_mirror, with one URL.",
    "version": "Use engine, with a value such as docker-19.03.15.",
}

# What people write that has no near spelling: the place, the key, and what to do instead.
RANCHEROS_ADVICE = {
    "": {"password": _KERNEL_ONLY, "coreos": "That section is for CoreOS; use rancher.services."},
    "write_files": {
        "append": "The file is replaced instead. Append in runcmd: grep -qF 'LINE' FILE || echo 'LINE' >> FILE.",
        "mode": "Rename it to permissions.",
    },
    "rancher": {
        "proxy": "Set http_proxy, https_proxy and no_proxy under rancher.network.",
        "password": _KERNEL_ONLY,
        "autologin": _KERNEL_ONLY,
        "user_docker": "Rename it to docker.",
        "system_containers": "Rename it to services.",
    },
    "rancher.docker": _DOCKER_ADVICE,
    "rancher.system_docker": _DOCKER_ADVICE,
    "rancher.network": {"proxy": "Use http_proxy and https_proxy.", "routes": "Run ip route add in post_cmds."},
    "rancher.network.dns": {
        "domain": "Put the domain in the search list.",
        "domains": "Rename it to search.",
        "servers": "Rename it to nameservers.",
        "override": "Remove it: nameservers that are set here replace those from DHCP.",
    },
    "rancher.network.interfaces.NAME": {
        "netmask": "Add the prefix length to address instead, as in 192.0.2.10/24.",
        "ip": "Rename it to address.",
        "routes": "Run ip route add in post_up.",
    },
    "rancher.services.NAME": {
        "network_mode": "Services use Compose version 1: rename it to net.",
        "depends_on": "Services use Compose version 1: order them with the label io.rancher.os.after.",
        "logging": "Services use Compose version 1: use log_driver and log_opt.",
    },
}
