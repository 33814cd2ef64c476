"""Publishes and withdraws documents: compare what is wanted with the server's folder, then switch in one step."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd
import secrets
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..._core.errors import DroverError, InputError
from ..._core.runner import Result, Task
from ..._core.text import decode, unix_lines
from ..._core.write_back import refuse_masks
from ..._node.machine import Machine
from . import nginx_config, service
from .nginx_config import CONFIG, TLS
from .selinux import SELinux
from .site import PLACEHOLDER, NginxSite, parse_address, parse_documents, parse_route, plain_text, wildcard
from .store import CANDIDATE, SiteStore, document_mode, read, write

_USER_FOLDER = "~/.local/state/drover-cloud-config"
_WORKER_USERS = ("nginx", "www-data", "nobody")
_MAX_PEM_BYTES = 1024 * 1024


def publish(task: Task, machine: Machine) -> Result:
    params = task.params
    refuse_masks({"documents": params["documents"]} if params["state"] == "present" else {})
    default = service.SYSTEM_FOLDER if os.geteuid() == 0 else os.path.expanduser(_USER_FOLDER)
    folder = Path(plain_text(params["dir"] or str(default), "dir"))
    if not folder.is_absolute():
        raise InputError(f"dir must be an absolute path, not {folder}.")
    try:
        return _Publication(task, machine, folder.resolve()).run()
    except OSError as error:
        raise DroverError(f"Cannot use {error.filename or folder}: {error.strerror}.") from None


class _Publication:
    def __init__(self, task: Task, machine: Machine, folder: Path) -> None:
        self.task, self.params, self.machine, self.folder = task, task.params, machine, folder
        self.store = SiteStore(folder)
        present = self.params["state"] == "present"
        self.documents = parse_documents(self.params["documents"], with_content=present)
        self.route = parse_route(self.params) if present and self.documents else None
        self.pem = self._read_pem() if self.route and self.route.tls_cert else ""

    def run(self) -> Result:
        result: Result = {"changed": False, "urls": {}, "controller_addresses": {}, "dir": str(self.folder)}
        if not self.documents:
            return result
        with self.store.locked(create=bool(self.route) and not self.task.check_mode) as exists:
            stored = self.store.load() if exists else None
            if not stored and not self.route:
                return result
            if exists:
                self.store.refuse_foreign()
            old = stored or NginxSite(secrets.token_hex(32), self._service_kind(None))
            names = {given: _stored_name(old, given, is_withdrawn=not self.route) for given in self.documents}
            self.documents = {names[given]: content for given, content in self.documents.items()}
            new = self._wanted(old)
            result["diff"] = self._diff(old, new)
            if new.routes:
                result["changed"] = self._converge(old, new, is_stored=stored is not None)
            else:
                result["changed"] = True
                if not self.task.check_mode:
                    self._remove(old)
        for given, name in names.items() if self.route else ():
            token = PLACEHOLDER if self.task.check_mode and not stored else new.token(name)
            result["urls"][given] = f"{new.routes[name].base_url}/{token}"
            result["controller_addresses"][given] = new.routes[name].controller_address
        return result

    def _read_pem(self) -> str:
        texts = []
        for option, label in (("tls_cert", "CERTIFICATE-----"), ("tls_key", "PRIVATE KEY-----")):
            path = self.params[option]
            if "-----" in path:
                raise InputError(f"{option} takes the path of a PEM file on the server, not its text.")
            if not os.path.isfile(path):
                message = f"{option}: {path} is not a file on the server."
                if not self.task.check_mode:
                    raise InputError(message)
                self.task.warnings.append(message)  # an earlier task may be about to make it
                continue
            with open(path, "rb") as file:
                text = unix_lines(decode(file.read(_MAX_PEM_BYTES), path))
            if label not in text or "ENCRYPTED" in text:
                raise InputError(f"{option}: {path} must hold a PEM {label.strip('-').lower()}, with no passphrase.")
            texts += [line.strip() + "\n" for line in text.splitlines() if line.strip()]
        return "".join(texts)

    def _service_kind(self, stored: str | None) -> str:
        possible = os.geteuid() == 0 and self.machine.has_systemd
        kind: str = self.params["service"]
        if kind == "systemd" and not possible:
            raise InputError("service is systemd, which needs root and a running systemd. Use become, or auto.")
        return kind if kind != "auto" else stored or ("systemd" if possible else "process")

    def _worker_user(self, stored: str) -> str:
        if os.geteuid() != 0:
            return ""
        named = self.params["user"]
        for user in [named] if named else [stored, *_WORKER_USERS]:
            with contextlib.suppress(KeyError):
                return pwd.getpwnam(user).pw_name
        raise InputError(f"The server has no user {named or 'nobody'} for nginx's workers. Set user to one it has.")

    def _wanted(self, old: NginxSite) -> NginxSite:
        if self.route is None:
            return old.without(self.documents)
        controller = self.params["controller_address"] or None
        if self.params["controller_networks"]:
            controller = ""
        elif controller:
            controller = parse_address(controller, "controller_address")
        new = old.publishing(self.documents, self.route, self.pem, controller)
        return replace(new, service=self._service_kind(old.service), user=self._worker_user(old.user))

    def _diff(self, old: NginxSite, new: NginxSite) -> dict[str, Any]:
        def shown(site: NginxSite, name: str, content: str) -> dict[str, Any]:
            return {"content": content} | {key: value for key, value in asdict(site.routes[name]).items() if value}

        before, after = {}, {}
        for name, content in self.documents.items():
            if name in old.routes:
                before[name] = shown(old, name, "(hidden)")
            if name in new.routes:
                same = read(self.store.document(new, name)) == content.encode()
                after[name] = shown(new, name, "(hidden)" if same else "(hidden, new)")
        return {"before": before, "after": after}

    def _converge(self, old: NginxSite, new: NginxSite, is_stored: bool) -> bool:
        program = self.machine.find("nginx")
        group, group_name = _group_of(new.user)
        text, revision = nginx_config.configuration(new, group_name)
        certificate = self.folder / TLS / new.certificates[str(self.route.port)] if self.route and self.pem else None
        loaded = (
            program is not None
            and new == old
            and read(self.folder / CONFIG) == text.encode()
            and (certificate is None or read(certificate) == self.pem.encode())
            and self.store.is_laid_out(group)
            and self._service(new).is_installed(program)
            and self._answers(new, revision)
        )
        if loaded and not self.store.stale_documents(new, self.documents, group) and not self.store.leftovers(new):
            return False
        try:
            if not loaded:
                self._refuse_what_cannot_start(old, new, program)
            if self.task.check_mode:
                return True
            if not is_stored:
                self.store.save(old)  # marks the folder as ours before anything else is in it
            if not loaded:
                program = service.ensure_nginx(self.machine, self.folder)
                if self.route and not old.user:
                    new = replace(new, user=self._worker_user(""))  # the package may have brought one
                    group = _group_of(new.user)[0]
                self.store.lay_out(group)
                if certificate:
                    write(certificate, self.pem.encode())
                self._switch(old, new, program)
        except DroverError:
            if not self.task.check_mode:
                self._tidy_after_failure(old)
            raise
        for path, content in self.store.stale_documents(new, self.documents, group).items():
            write(path, content, document_mode(group), group)
        self.store.save(new)
        self.store.prune(new)
        SELinux(self.machine, self.folder).release(new.ports)
        return True

    def _service(self, site: NginxSite) -> service.Process:
        return (service.Unit if site.service == "systemd" else service.Process)(self.machine, self.folder)

    def _answers(self, site: NginxSite, revision: str) -> bool:
        return self._service(site).pid() is not None and all(
            service.revision_at(address, port, str(port) in site.certificates) == revision
            for address, port in site.sockets()
        )

    def _refuse_what_cannot_start(self, old: NginxSite, new: NginxSite, program: str | None) -> None:
        if program is None and os.geteuid() != 0:
            message = "nginx is neither on PATH nor in /usr/sbin. Install it, or run with become to have it installed."
            if not self.task.check_mode:
                raise DroverError(message)
            self.task.warnings.append(message)
        running = self._service(old).pid() is not None
        held = old.ports if running else set()
        reserved = service.ports_of_own_nginx(self.machine) if new.service == "systemd" else set()
        for address, port in new.sockets():
            if port in held:
                continue
            try:
                service.refuse_unbindable(address, port)
            except DroverError:
                # An interrupted run may have opened the port without recording it.
                tls = str(port) in new.certificates
                if not (running and service.revision_at(address, port, tls).startswith(nginx_config.instance(new))):
                    raise
            if port in reserved:
                raise DroverError(
                    f"The machine's own nginx.service is enabled and uses port {port} when it starts. "
                    "Put another port in base_url, or disable that service."
                )

    def _switch(self, old: NginxSite, new: NginxSite, program: str) -> None:
        """Test the new configuration, load it, and go back to the old one if nginx does not take it."""
        before, after = self._service(old), self._service(new)
        text, revision = nginx_config.configuration(new, _group_of(new.user)[1])
        write(self.folder / CANDIDATE, text.encode())
        valid, output = after.nginx(program, CANDIDATE, "-t")
        if not valid:
            for name in new.routes:
                self.task.masker.add(new.token(name))
            raise DroverError(f"nginx rejects the new configuration, so the old one stays: {output}")
        if new.service == "systemd" and self.machine.has_selinux:
            SELinux(self.machine, self.folder).allow(new.ports)
        previous = read(self.folder / CONFIG)
        restart = old.service != new.service or _sockets_overlap(old, new) or not after.pid()
        outdated = after.workers()
        (self.folder / CANDIDATE).replace(self.folder / CONFIG)
        try:
            if old.service != new.service:
                before.remove()
            after.install(program)
            if restart:
                after.stop()
                after.start(program)
            else:
                after.reload()
            if not service.wait_until(lambda: not outdated & after.workers() and self._answers(new, revision)):
                raise DroverError(
                    f"nginx did not load the new configuration, so the old one stays. {after.recent_errors()}"
                )
        except DroverError:
            if previous and old.routes:
                write(self.folder / CONFIG, previous)
                with contextlib.suppress(DroverError):  # the first failure is the one to report
                    if restart:
                        after.remove()
                        before.install(program)
                        before.start(program)
                    else:
                        before.reload()
            raise

    def _tidy_after_failure(self, old: NginxSite) -> None:
        with contextlib.suppress(DroverError):
            if old.routes:
                self.store.prune(old)
                SELinux(self.machine, self.folder).release(old.ports)
            else:
                self._remove(old)

    def _remove(self, site: NginxSite) -> None:
        self._service(site).remove()
        SELinux(self.machine, self.folder).release(())
        self.store.remove()


def _stored_name(site: NginxSite, given: str, is_withdrawn: bool) -> str:
    """`create` names a document after its cluster, an @, and its owner. A bare name means the only such one."""
    cluster, _at, owner = given.partition("@")
    namesakes = [name for name in site.routes if name.partition("@")[0] == cluster]
    if given in site.routes or not namesakes or (owner and not is_withdrawn):
        return given
    if owner:
        raise DroverError(
            f"The cloud-config of {cluster} stays: it was published through another Rancher, or by another user. "
            f"Check RANCHER_URL and the token. If that cluster is gone, withdraw {namesakes[0]} with the role "
            "cloud_config_server."
        )
    if namesakes[1:]:
        raise InputError(f"Several clusters are named {cluster} here. Name one of {', '.join(namesakes)}.")
    return namesakes[0]


def _group_of(user: str) -> tuple[int, str]:
    if not user:
        return -1, ""
    try:
        group = grp.getgrgid(pwd.getpwnam(user).pw_gid)
    except KeyError:
        raise DroverError(f"The user {user} of nginx's workers, or its group, does not exist. Set user.") from None
    return group.gr_gid, group.gr_name


def _sockets_overlap(old: NginxSite, new: NginxSite) -> bool:
    """A reload binds the new sockets before it closes the old ones, which fails when a wildcard meets an address."""
    added = set(new.sockets()) - set(old.sockets())
    return any(
        port == old_port and (address == wildcard(old_address) or old_address == wildcard(address))
        for address, port in added
        for old_address, old_port in old.sockets()
    )
