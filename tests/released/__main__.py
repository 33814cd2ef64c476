"""`python -m tests.released [FILE...]` rewrites the snapshots, after a change that users are meant to see."""

import sys

from tests.released.files import DATA
from tests.released.snapshots import SNAPSHOTS, take

for name in sys.argv[1:] or SNAPSHOTS:
    (DATA / name).write_bytes(take(name).encode())
