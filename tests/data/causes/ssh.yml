---
# For each cause, a line that shows it, shortened or rebuilt from the source, with other names and addresses.
ssh/algorithm-refused:
  sample: 'ssh: handshake failed: ssh: no common algorithm for client to server cipher'
  source: https://github.com/rancher-archives/rke/issues/2881
ssh/command-failed:
  sample: 'Error running provisioning: ssh command error: command: sudo hostname work1 err: exit status 255'
  source: https://github.com/docker-archive-public/docker.machine/issues/3939
ssh/forwarding-refused:
  sample: 'Failed to dial to /var/run/docker.sock: ssh: rejected: administratively prohibited (open failed)'
  source: https://github.com/rancher/rke1-docs/blob/main/docs/troubleshooting/ssh-connectivity-errors/ssh-connectivity-errors.md
ssh/key-refused:
  sample: 'Failed to dial ssh using address [172.16.3.19:22]: ssh: handshake failed: ssh: unable to authenticate, attempted
    methods [none publickey], no supported methods remain'
  source: https://github.com/rancher/rke1-docs/blob/main/docs/troubleshooting/ssh-connectivity-errors/ssh-connectivity-errors.md
ssh/key-unusable:
  sample: 'Failed to dial ssh using address [172.16.3.19:22]: Error configuring SSH: ssh: no key found'
  source: https://github.com/rancher/rke1-docs/blob/main/docs/troubleshooting/ssh-connectivity-errors/ssh-connectivity-errors.md
ssh/no-answer:
  sample: 'Error creating machine: Error detecting OS: Too many retries waiting for SSH to be available. Last error: Maximum
    number of retries (60) exceeded'
  source: https://github.com/rancher/rancher/issues/29286
ssh/still-waiting:
  sample: (prod-work1) Waiting for SSH to be available...
  source: https://github.com/rancher/rancher/issues/24948
ssh/sudo-needs-password:
  sample: 'ssh command error: command: sudo hostname work1 err: exit status 1 output: sudo: no tty present and no askpass
    program specified'
  source: https://github.com/docker-archive-public/docker.machine/issues/1569
ssh/tunnel-failed:
  sample: WARN[0000] Removing host [172.16.3.19] from node lists
  source: https://github.com/rancher/rke1-docs/blob/main/docs/troubleshooting/ssh-connectivity-errors/ssh-connectivity-errors.md
