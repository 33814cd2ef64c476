---
bugfixes:
  - Masking a cloud-config with private files takes memory in proportion to its size. One of 1 MiB ran out of memory.
