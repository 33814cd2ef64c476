---
bugfixes:
  - Masking a cloud-config with private files takes memory in proportion to its size. One of 1 MiB ran out of memory.
security_fixes:
  - Text in ``rancher_overrides`` and ``machine_overrides``, or in their place in Rancher, is masked in diffs, errors and
    exports unless its field is known to be harmless. Before, only names that sounded secret were.
breaking_changes:
  - A value that holds the mask ``********`` is refused, also inside a URL, a cloud-config or a manifest. Export with
    ``reveal=true`` to get a file for ``create``. If a line of yours has exactly eight stars, use another number.
