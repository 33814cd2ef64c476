"""The /v3 API (norman)."""
