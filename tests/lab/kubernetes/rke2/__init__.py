"""Stands in for the program rke2 on a node, and starts the real programs that RKE2 would.

It takes only what RKE2 takes: its config files, registries.yaml, its unit's environment and its manifests folder.
"""
