---
bugfixes:
  - >-
    kubeconfig - only the token of the file that is renewed or removed is revoked, so controllers that share a Rancher user
    all keep working. Deleting a file no longer gets its token revoked; use ``state: absent`` for that.
  - >-
    kubeconfig - other clusters in the file are kept, and an entry of the same name for another Rancher is refused.
