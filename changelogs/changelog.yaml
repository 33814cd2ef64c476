---
ancestor:
releases:
  1.0.0:
    release_date: "2026-12-25"
    changes:
      release_summary: >-
        RKE2, K3s and RKE1 clusters behind a proxy, on vSphere or on your own hosts, and EKS clusters, each from one
        cluster file, with a preflight and a diagnosis.
