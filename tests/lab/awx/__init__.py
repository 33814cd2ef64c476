"""Enough of AWX for its own modules to configure, and for its jobs to run as they would there."""
