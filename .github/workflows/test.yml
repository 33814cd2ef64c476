---
name: Test

"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1" # a new ansible-core or library can break what nobody touched
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    name: make test
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:12
      # The lab's nodes need namespaces and cgroups, and their overlays cannot lie on the container's own.
      options: --privileged --init --tmpfs /tmp:exec,suid,dev
    steps:
      - name: Install the system's programs
        env:
          DEBIAN_FRONTEND: noninteractive
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends busybox bzip2 ca-certificates curl docker-registry git iproute2 make \
            mmdebstrap nftables nginx openssh-client openssl procps python3-venv shellcheck squid systemd
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5 # builds vcsim
        with:
          go-version: stable
          cache: false
      - uses: mamba-org/setup-micromamba@v2 # brings Kubernetes
        with:
          init-shell: none
      - name: Run the linters and all tests
        # With CI set every skip fails, but some tests compare with upstream data that is not in this repository.
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          env -u CI make test

  sanity:
    name: ansible-test sanity (${{ matrix.core }})
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - {core: "2.16", python: "3.12"}
          - {core: "2.17", python: "3.12"}
          - {core: "2.18", python: "3.13"}
          - {core: "2.19", python: "3.13"}
          - {core: "2.20", python: "3.13"}
          - {core: "2.21", python: "3.13"}
          - {core: "2.22", python: "3.13"}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Install ansible-core
        run: python -m pip install "ansible-core~=${{ matrix.core }}.0"
      - name: Install the collection as users get it
        run: |
          ansible-galaxy collection build --output-path "$RUNNER_TEMP"
          ansible-galaxy collection install "$RUNNER_TEMP"/drover-rancher-*.tar.gz -p "$RUNNER_TEMP/collections"
          # Names the oldest Python that the modules support.
          install -D -m 644 tests/config.yml "$RUNNER_TEMP/collections/ansible_collections/drover/rancher/tests/config.yml"
      - name: Run every sanity test
        working-directory: ${{ runner.temp }}/collections/ansible_collections/drover/rancher
        run: ansible-test sanity --docker --color -v
