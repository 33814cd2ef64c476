---
security_fixes:
  - diagnose - the secrets in ``guest.cloud_config`` are masked in the findings of a log too, as in those of a live cluster.
