"""Real Kubernetes for the lab's nodes: its programs, its images, and a launcher in place of RKE2."""
