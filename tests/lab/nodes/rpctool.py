#!/usr/bin/python3 -IS
"""Stands in for vmware-rpctool inside a node: passes the command to the lab's hypervisor."""

import socket
import sys

CHANNEL = "\0vmware-backdoor"  # an abstract address, so it belongs to the node's network namespace

if __name__ == "__main__":
    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(CHANNEL)
        channel.sendall(" ".join(sys.argv[1:]).encode())
        channel.shutdown(socket.SHUT_WR)
        status, _, text = channel.makefile(encoding="utf-8").read().partition(" ")
    print(text, file=sys.stdout if status == "1" else sys.stderr)
    sys.exit(status != "1")
