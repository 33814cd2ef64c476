---
security_fixes:
  - >-
    node_proxy - the proxy's password is only in files that root alone reads, and no longer in ``/etc/environment``,
    ``/etc/sysconfig/proxy`` or ``systemctl show``. The next run cleans existing nodes and restarts nothing. Local users could
    read the old password, so consider changing it.
  - >-
    A template that fails in a cluster file no longer makes Ansible print the file's passwords, also when a role is used
    alone. The new module ``check_variables`` does the same for your own tasks. On ansible-core 2.19 and later, a failing
    task that takes a cluster file is no longer shown with the lines above it.
breaking_changes:
  - >-
    node_proxy - other users than root, and tasks such as ``get_url`` or ``pip``, get the proxy without its login. Give such
    tasks the login with ``environment``. Package managers, services, and root's curl and login shells keep it.
bugfixes:
  - >-
    kubeconfig - only the token of the file that is renewed or removed is revoked, so controllers that share a Rancher user
    all keep working. Deleting a file no longer gets its token revoked; use ``state: absent`` for that.
  - >-
    kubeconfig - other clusters in the file are kept, and an entry of the same name for another Rancher is refused.
  - Reads from vCenter, and the login, are tried up to four times after a busy answer or a broken connection.
  - When ``ansible-playbook`` is killed, its modules stop instead of going on changing the cluster.
