"""Another host, as far as logins go: commands run here, but without the controller's environment."""

from ansible.plugins.connection import local

DOCUMENTATION = local.DOCUMENTATION.replace("name: local", "name: elsewhere")


class Connection(local.Connection):
    transport = "elsewhere"

    def exec_command(self, cmd, in_data=None, sudoable=True):
        with open(self._play_context.remote_addr, "a") as log:
            log.write("ran\n")
        return super().exec_command(f"env -i PATH=/usr/bin:/bin {cmd}", in_data, sudoable)
