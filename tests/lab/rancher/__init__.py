"""A stateful stand-in for Rancher v2.11 and v2.15. It follows recordings and upstream source, never the collection."""
