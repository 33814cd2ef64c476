"""Spares the Pythons that tests start, here and on nodes, from doing the same work again. The same code runs.

Ansible keeps no bytecode: each run compiles the collection and packs each module anew, and each task compiles all that
its module imports, twice. This file is read at every start, so it imports little.
"""

import _imp
import contextlib
import functools
import gc
import marshal
import os
import sys
import zipimport

_FILTERS = (
    "ansible.plugins.filter.core",
    "ansible.plugins.test.core",
    "ansible_collections.drover.rancher.plugins.filter.cluster_file",
)
_folder = None


def enable(folder):
    global _folder
    _folder = folder
    zipimport.compile = functools.lru_cache(1)(_compile)
    sys.meta_path.insert(0, _AfterImport())
    gc.set_threshold(200_000)  # these processes are short-lived, and each collection makes a fork copy its memory


def _place(*identity):
    return f"{_folder}/{_imp.source_hash(0, repr((sys.version, sys.flags.optimize, *identity)).encode()).hex()}"


def _compile(source, filename, mode, flags=0, dont_inherit=True):
    """Found by a hash of the source, so never stale."""
    path = _place(_imp.source_hash(0, source.encode() if isinstance(source, str) else source), mode, flags)
    try:
        with open(path, "rb", buffering=0) as kept:
            code = marshal.loads(kept.read())
    except OSError:
        code = compile(source, filename, mode, flags, dont_inherit=True)
        if os.access(_folder, os.W_OK):
            draft = f"{path}.{os.urandom(8).hex()}"
            with open(draft, "wb") as kept:
                kept.write(marshal.dumps(code))
            os.rename(draft, path)
    _imp._fix_co_filename(code, filename)
    return code


def _keep_compiled(module):
    module.compile = _compile


def _keep_generated_methods(dataclasses):
    dataclasses.exec = lambda source, *scopes: exec(_compile(source, "<string>", "exec"), *scopes)


def _keep_packed_modules(constants):
    """Ansible's own cache of packed modules, which holds no arguments, now outlasts the run."""
    # Before 2.19, which brought that package, Ansible's lock does not hold between runs.
    worker = "ansible._internal" in sys.modules or os.environ.get("PYTEST_XDIST_WORKER")
    shared = _place(sys.prefix, os.environ.get("ANSIBLE_COLLECTIONS_PATH"), worker)
    if os.access(_folder, os.W_OK):
        os.makedirs(shared, exist_ok=True)
        os.symlink(shared, f"{constants.DEFAULT_LOCAL_TMP}/ansiballz_cache")


def _load_filters_once(worker):
    """Before the first worker is forked, or each would load them for its one task."""
    start = worker.WorkerProcess.start

    def load_and_start(process):
        worker.WorkerProcess.start = start
        for name in _FILTERS:
            with contextlib.suppress(ImportError):  # a run may be without this collection
                __import__(name)
        start(process)

    worker.WorkerProcess.start = load_and_start


_HOOKS = {
    "dataclasses": _keep_generated_methods,
    "jinja2.environment": _keep_compiled,
    "ansible.constants": _keep_packed_modules,
    "ansible.executor.process.worker": _load_filters_once,
    "ansible.utils.collection_loader._collection_finder": _keep_compiled,
}


class _AfterImport:
    """Calls each of _HOOKS with its module, once that is loaded."""

    def find_spec(self, name, path=None, target=None):
        hook = _HOOKS.pop(name, None)
        if not hook:
            return None
        from importlib.util import find_spec

        spec = find_spec(name)
        load = spec.loader.exec_module

        def exec_module(module):
            load(module)
            hook(module)

        spec.loader.exec_module = exec_module
        return spec
