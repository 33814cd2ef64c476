---
ancestor:
releases:
  1.0.0:
    release_date: "2026-12-25"
    changes:
      release_summary: RKE2, K3s and RKE1 clusters on vSphere behind a proxy, from one cluster file.
