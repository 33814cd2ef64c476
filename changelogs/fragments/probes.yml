---
minor_changes:
  - preflight - certificates are read with the Python library cryptography. On a probe host without it, the rules that
    read one report that they did not run.
  - node_survey_info - the calls are returned in ``survey.probe_results`` in place of ``survey.passages``, each with the
    server's certificate as PEM text in ``tls.pem``.
bugfixes:
  - node_check - a node sends a refused proxy login only once, also if the proxy denies the first server before it looks
    at the login, or that server is silent.
