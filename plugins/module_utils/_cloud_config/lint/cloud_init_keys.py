"""The keys that cloud-init reads from user-data, and the forms that its code accepts (more than its schema does)."""

from __future__ import annotations

from .shapes import (
    ANY,
    FLAG,
    LIST,
    MAPPING,
    NULL,
    NUMBER,
    TEXT,
    TEXTS,
    ValueShape,
    each,
    either,
    extensible,
    kind,
    list_of,
    map_of,
    needing,
    one_of,
    record,
)

_WORD = either(TEXT, NUMBER)
_TEXT_OR_TEXTS = either(TEXT, TEXTS)


def _also_dashed(keys: dict[str, ValueShape]) -> dict[str, ValueShape]:
    return keys | {name.replace("_", "-"): shape for name, shape in keys.items()}


_USER = record(
    _also_dashed(
        each(TEXT, "name gecos homedir shell passwd hashed_passwd plain_text_passwd selinux_user snapuser")
        | each(FLAG, "lock_passwd no_create_home no_log_init no_user_group create_groups system")
        | each(_WORD, "uid primary_group")
        | each(ANY, "inactive ssh_redirect_user")
        | each(either(TEXT, TEXTS, MAPPING), "groups ssh_authorized_keys")
        | each(_TEXT_OR_TEXTS, "ssh_import_id doas")
    ),
    expiredate=kind("text", "date"),
    sudo=either(TEXT, list_of(either(TEXT, NULL)), FLAG, NULL),
)
_FILE = record(
    each(TEXT, "path owner encoding"),
    each(FLAG, "append defer"),
    content=ANY,
    permissions=_WORD,
    source=needing("uri", record(uri=TEXT, headers=MAPPING)),
)
_MIRRORS = list_of(
    record(each(TEXT, "uri keyid key keyserver"), each(_TEXT_OR_TEXTS, "arches search"), search_dns=FLAG)
)
_SOURCE = record(each(TEXT, "source keyid key keyserver filename"), append=FLAG)
_APT = record(
    each(TEXT, "proxy http_proxy https_proxy ftp_proxy conf sources_list add_apt_repo_match"),
    each(_MIRRORS, "primary security"),
    preserve_sources_list=FLAG,
    disable_suites=TEXTS,
    debconf_selections=map_of(TEXT),
    sources=either(map_of(_SOURCE), list_of(_SOURCE)),
)
_PACKAGES = list_of(either(TEXT, list_of(_WORD)))
_CA_CERTS = record(_also_dashed({"remove_defaults": FLAG}), trusted=_TEXT_OR_TEXTS)
_NTP = record(
    each(TEXTS, "pools servers peers allow"),
    enabled=FLAG,
    ntp_client=TEXT,
    config=record(each(TEXT, "confpath check_exe service_name template"), packages=TEXTS),
)
_PASSWORD = needing("name", record(name=TEXT, password=TEXT, type=one_of("hash text RANDOM")))
_PARTITIONS = record(table_type=one_of("mbr gpt"), layout=either(FLAG, TEXT, LIST), overwrite=FLAG)
_FILESYSTEM = record(
    each(either(TEXT, NULL), "label filesystem device replace_fs"),
    each(_TEXT_OR_TEXTS, "extra_opts cmd"),
    partition=ANY,
    overwrite=FLAG,
)
_HOST_KEYS = record(
    {f"{name}_{part}": TEXT for name in ("rsa", "dsa", "ecdsa", "ed25519") for part in ("private", "public")},
    each(TEXT, "rsa_certificate dsa_certificate ecdsa_certificate ed25519_certificate"),
)
_PRO = record(each(TEXTS, "enable enable_beta"), each(MAPPING, "features config"), token=TEXT)
_SUBSCRIPTION = record(
    _also_dashed(
        each(_WORD, "username password org activation_key service_level rhsm_baseurl server_hostname")
        | each(TEXTS, "add_pool enable_repo disable_repo")
        | {"auto_attach": FLAG}
    ),
    release_version=TEXT,
)


def _names(names: str) -> ValueShape:
    """A section whose keys we check, but not their values."""
    return record(each(ANY, names))


# In these sections a list, mapping or scalar in the wrong place is known to make the module fail.
STRICT = record(
    each(LIST, "runcmd bootcmd"),
    each(TEXT, "hostname fqdn timezone password"),
    each(_CA_CERTS, "ca_certs ca-certs"),
    write_files=list_of(needing("path", _FILE)),
    users=either(list_of(either(TEXT, TEXTS, _USER)), TEXT, map_of(either(_USER, TEXT, FLAG, NUMBER))),
    user=either(TEXT, _USER),
    groups=either(TEXT, list_of(either(TEXT, map_of(_TEXT_OR_TEXTS))), map_of(_TEXT_OR_TEXTS)),
    ssh_authorized_keys=TEXTS,
    ssh_keys=_HOST_KEYS,
    chpasswd=record(expire=FLAG, users=list_of(_PASSWORD), list=_TEXT_OR_TEXTS),
    packages=either(TEXT, list_of(either(TEXT, list_of(_WORD), record(apt=_PACKAGES, snap=_PACKAGES)))),
    apt=_APT,
    yum_repos=map_of(extensible(_names("baseurl metalink mirrorlist name enabled"))),
    ntp=either(_NTP, NULL),
    mounts=list_of(LIST),
    disk_setup=map_of(_PARTITIONS),
    fs_setup=list_of(_FILESYSTEM),
    growpart=record(
        mode=either(one_of("auto growpart gpart off"), FLAG), devices=_TEXT_OR_TEXTS, ignore_growroot_disabled=FLAG
    ),
    power_state=needing(
        "mode", record(each(ANY, "delay condition timeout"), mode=one_of("poweroff reboot halt"), message=TEXT)
    ),
    manage_etc_hosts=either(FLAG, one_of("localhost template")),
    resolv_conf=record(each(LIST, "nameservers searchdomains sortlist"), domain=TEXT, options=MAPPING),
)

CLOUD_INIT_KEYS = record(
    STRICT.keys,
    each(FLAG, "package_update package_upgrade package_reboot_if_required apt_update apt_upgrade"),
    each(FLAG, "apt_reboot_if_required preserve_hostname prefer_fqdn_over_hostname create_hostname_file"),
    each(FLAG, "disable_root ssh_deletekeys ssh_quiet_keygen allow_public_ssh_keys no_ssh_fingerprints"),
    each(FLAG, "manage_resolv_conf disable_ec2_metadata migrate"),
    each(TEXT, "final_message locale_configfile disable_root_opts authkey_hash yum_repo_dir byobu_by_default"),
    each(_TEXT_OR_TEXTS, "ssh_import_id ssh_genkeytypes ssh_key_console_blacklist ssh_fp_console_blacklist"),
    each(LIST, "cloud_init_modules cloud_config_modules cloud_final_modules mount_default_fields"),
    each(MAPPING, "system_info autoinstall reporting device_aliases grub_dpkg grub-dpkg rpi"),
    each(ANY, "merge_how merge_type launch-index version apt_pipelining"),
    each(_PRO, "ubuntu_pro ubuntu_advantage ubuntu-advantage"),
    # Absent from the schema, but read all the same: apt's old names, and settings of datasources and of Amazon Linux.
    each(ANY, "apt_sources apt_mirror apt_mirror_search apt_mirror_search_dns apt_preserve_sources_list"),
    each(ANY, "apt_proxy apt_http_proxy apt_https_proxy apt_ftp_proxy apt_custom_sources_list add_apt_repo_match"),
    each(ANY, "debconf_selections datasource unverified_modules repo_update repo_upgrade"),
    each(TEXT, "rsyslog_dir rsyslog_filename"),
    ssh_pwauth=either(FLAG, one_of("unchanged")),
    locale=either(TEXT, FLAG),
    resize_rootfs=either(FLAG, one_of("noblock")),
    rh_subscription=_SUBSCRIPTION,
    keyboard=needing("layout", record(each(TEXT, "layout model variant options"))),
    phone_home=needing("url", _names("url post tries")),
    swap=_names("filename size maxsize"),
    snap=_names("assertions commands squashfuse_in_container"),
    zypper=extensible(record(repos=list_of(needing("id baseurl", MAPPING)), config=MAPPING)),
    output=either(_names("all init config final"), TEXT, LIST),
    ssh=_names("emit_keys_to_console"),
    ssh_publish_hostkeys=_names("enabled blacklist"),
    updates=record(network=_names("when")),
    vendor_data=_names("enabled prefix"),
    random_seed=_names("file data encoding command command_required"),
    wireguard=either(record(interfaces=list_of(_names("name config_path content")), readinessprobe=TEXTS), NULL),
    rsyslog=either(
        _names("configs remotes config_dir config_filename service_reload_command install_rsyslog check_exe packages"),
        LIST,
    ),
    ansible=_names("install_method package_name run_user ansible_config setup_controller galaxy pull"),
    apk_repos=_names("preserve_repositories alpine_repo local_repo_base_url"),
    drivers=record(nvidia=_names("license-accepted version")),
    fan=_names("config config_path"),
    landscape=record(client=MAPPING),
    lxd=_names("init bridge preseed"),
    mcollective=record(conf=MAPPING),
    spacewalk=_names("server proxy activation_key"),
    salt_minion=_names("conf grains public_key private_key pkg_name service_name config_dir pki_dir"),
    puppet=_names(
        "install version install_type collection aio_install_url cleanup conf conf_file ssl_dir package_name "
        "exec exec_args start_service csr_attributes csr_attributes_path"
    ),
    chef=_names(
        "server_url node_name environment run_list initial_attributes json_attribs exec directories config_path "
        "validation_name validation_cert validation_key client_key encrypted_data_bag_secret ssl_verify_mode "
        "install_type force_install omnibus_url omnibus_url_retries omnibus_version chef_license firstboot_path "
        "file_backup_path file_cache_path log_level log_location pid_file show_time "
        "exec_arguments delete_validation_post_exec ruby_version"
    ),
)

_NO_PROXY_KEY = "Set apt.http_proxy for packages, write /etc/environment with write_files, and export it in runcmd."
_NO_NETWORK = "Move it to the network-config file, or to the network key of guestinfo.metadata."
_META_DATA = "It belongs in meta-data, not in user-data."

# What people write that has no near spelling: the place, the key, and what to do instead.
CLOUD_INIT_ADVICE = {
    "": {
        **dict.fromkeys(("proxy", "http_proxy", "https_proxy", "no_proxy", "environment", "env"), _NO_PROXY_KEY),
        **dict.fromkeys(("network", "ethernets", "network_config", "network_interfaces"), _NO_NETWORK),
        **dict.fromkeys(("instance_id", "local_hostname", "public_keys"), _META_DATA),
        **dict.fromkeys(("commands", "run", "cmd", "script", "scripts"), "Put commands under runcmd."),
        **dict.fromkeys(("authorized_keys", "ssh_key", "sshkeys"), "Rename it to ssh_authorized_keys."),
        **dict.fromkeys(("hosts", "etc_hosts"), "Append to /etc/hosts with write_files and append: true."),
        "files": "Rename it to write_files.",
        "cloud_config": "Remove that line and unindent what is under it; the header is the comment #cloud-config.",
        "coreos": "That section is for CoreOS; write units with write_files and start them in runcmd.",
        "sysctl": "Write a file in /etc/sysctl.d with write_files, and run sysctl --system in runcmd.",
        "default_user": "Use user, or list default under users.",
    },
    "users": {
        "password": "Use plain_text_passwd or hashed_passwd, with lock_passwd: false.",
        "username": "Rename it to name.",
        "home": "Rename it to homedir.",
        "ssh_keys": "Rename it to ssh_authorized_keys.",
        "authorized_keys": "Rename it to ssh_authorized_keys.",
    },
    "write_files": {"mode": "Rename it to permissions.", "group": "Write owner: user:group."},
    "resolv_conf": {"search": "Rename it to searchdomains."},
}
