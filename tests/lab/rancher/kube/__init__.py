"""Kubernetes objects, served under /apis and /api, and under /v1 (steve)."""
