"""A large cloud-config in which every file is a secret."""

import random

from tests.support.markers import MARKER


def private_files(count, kilobytes):
    noise, lines = random.Random(0), ["#cloud-config", "write_files:"]
    for number in range(count):
        lines += [f"- path: /etc/keys/{number:04}", "  permissions: '0600'", "  content: |"]
        lines += [f"    {MARKER}{noise.randbytes(26).hex()}" for _ in range((kilobytes * 1000 // count - 58) // 63)]
    return "\n".join(lines) + "\n"
