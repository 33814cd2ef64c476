"""Python reads this at its start, once tests/support/cache.py has put this folder on PYTHONPATH."""

import os
import sys

if os.environ.get("LAB_CACHE") and sys.version_info >= (3, 9):
    import lab_cache

    lab_cache.enable(os.environ["LAB_CACHE"])
