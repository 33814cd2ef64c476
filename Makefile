# Each target sets up what it needs inside this checkout. Python 3.11 or later must be there.
# The distribution's comes first: it is an optimised build, and one from pyenv takes half as long again.
USABLE := -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'
PYTHON ?= $(shell /usr/bin/python3 $(USABLE) 2>/dev/null && echo /usr/bin/python3 || echo python3)
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
PYTEST := $(BIN)/python -m pytest -q --maxprocesses 8 --dist worksteal

# A login in the caller's environment must never point the tests at a real site.
unexport RANCHER_URL RANCHER_TOKEN RANCHER_USER_TOKEN RANCHER_CA_PATH RANCHER_VALIDATE_CERTS
unexport VMWARE_HOST VMWARE_PORT VMWARE_USER VMWARE_PASSWORD VMWARE_VALIDATE_CERTS
# Without bytecode, each worker would compile the plugins and the tests anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo check test e2e bench docs static sanity lint tools lab lab-stop clean

demo: $(READY)
	@$(BIN)/python -m tests.demo

# What needs no server and no playbook.
check: static
	$(PYTEST) -n auto tests/unit

# Tests also wait, for nodes and for timeouts, so there are more workers than cores.
test: $(READY)
	$(MAKE) --no-print-directory --jobs lint tools
	$(PYTEST) -n $$(($$(nproc) + 2)) --ignore tests/e2e
	$(MAKE) e2e

# In one process: a file's tests share a cluster, and Kubernetes needs the cores.
# Without the tests' cache, Ansible runs exactly as it does for users.
e2e: $(READY)
	LAB_CACHE= $(BIN)/python -m pytest -v --durations 8 tests/e2e

static: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

sanity: $(READY)
	$(BIN)/python -m tests.sanity

lint: static sanity

tools: $(READY)
	$(BIN)/python -m tests.lab tools
	$(BIN)/python -m tests.support.environments

bench: $(READY)
	@$(BIN)/python -m tests.bench

docs: $(READY)
	$(BIN)/python -m tests.generated_docs
	$(BIN)/python -m tests.schema.generate

lab: $(READY)
	@$(BIN)/python -m tests.lab start

lab-stop: $(READY)
	@$(BIN)/python -m tests.lab stop

clean:
	if [ -e .lab/state.json ]; then $(MAKE) lab-stop; fi
	rm -rf $(VENV) .build .lab .ansible

$(READY): requirements.txt requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q --disable-pip-version-check -r requirements-dev.txt
	@touch $@
