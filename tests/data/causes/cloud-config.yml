---
# For each cause, a line that shows it, shortened or rebuilt from the source, with other names and addresses.
cloud-config/command-not-text:
  sample: 'TypeError: Unable to shellify type ''dict''. Expected list, string, tuple. Got: {''echo a'': ''b''}'
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/config/cc_runcmd.py
cloud-config/guestinfo-unreadable:
  sample: 'util.py[WARNING]: Getting data from <class ''cloudinit.sources.DataSourceVMware.DataSourceVMware''> failed'
  source: https://github.com/vmware-archive/cloud-init-vmware-guestinfo/issues/41
cloud-config/header:
  sample: '__init__.py[WARNING]: Unhandled non-multipart (text/x-not-multipart) userdata: ''b''ssh_authorized_keys:''...'''
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/handlers/__init__.py
cloud-config/invalid-key:
  sample: 'schema.py[WARNING]: cloud-config failed schema validation! You may run ''sudo cloud-init schema --system'''
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/config/schema.py
cloud-config/module-failed:
  sample: 'util.py[WARNING]: Running module write_files (<module ''cloudinit.config.cc_write_files''>) failed'
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/config/modules.py
cloud-config/not-mergeable:
  sample: '(prod-work1) DBG | panic: interface conversion: interface {} is string, not []interface {}'
  source: https://github.com/rancher/machine/blob/master/drivers/vmwarevsphere/cloudinit.go
cloud-config/not-read:
  sample: 'cc_final_message.py[WARNING]: Used fallback datasource'
  source: https://github.com/rancher/rancher/issues/33374
cloud-config/ovf-chosen:
  sample: DataSourceOVF [seed=com.vmware.guestInfo]
  source: https://github.com/vmware-archive/cluster-api-provider-cloud-director/issues/302
cloud-config/package-lock:
  sample: 'E: Could not get lock /var/lib/dpkg/lock-frontend - open (11: Resource temporarily unavailable)'
  source: https://github.com/rancher/rancher/issues/32762
cloud-config/packages-failed:
  sample: 'util.py[WARNING]: Failed to install the following packages: {''nfs-common''}'
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/distros/__init__.py
cloud-config/script-failed:
  sample: 'cc_scripts_user.py[WARNING]: Failed to run module scripts_user (scripts in /var/lib/cloud/instance/scripts)'
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/config/cc_scripts_user.py
cloud-config/searches-other-clouds:
  sample: 'DataSourceEc2.py[CRITICAL]: Giving up on md from [''http://169.254.169.254/latest/api/token''] after 120 seconds'
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/sources/DataSourceEc2.py
cloud-config/syntax:
  sample: 'util.py[WARNING]: Failed loading yaml blob. Invalid format at line 4 column 1'
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/util.py
cloud-config/unrendered-template:
  sample: 'jinja_template.py[WARNING]: Could not render jinja template variables in file ''part-001'': ''ds.nodename'''
  source: https://github.com/canonical/cloud-init/blob/main/cloudinit/handlers/jinja_template.py
cloud-config/url-unreachable:
  sample: 'Failed fetching user-data from datasource: Unable to fetch data. Maximum retries reached: 6'
  source: https://github.com/rancher/os/blob/master/cmd/cloudinitsave/cloudinitsave.go
