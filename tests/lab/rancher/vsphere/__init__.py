"""Rancher's vSphere driver and inventory lists, and what a guest makes of its VM."""
