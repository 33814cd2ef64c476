from plugins.module_utils._reconcile.settings.guards import GUARDS, HELD
from plugins.module_utils._spec.costs import BY_KEY, COSTS
from plugins.module_utils._spec.model import Spec
from tests.unit.spec.test_docs import keys

KEYS = {path for path, default in keys(Spec)} - {"etcd.snapshot_schedule", "etcd.snapshot_retention", "members[].role"}


def test_every_key_declares_its_cost_once():
    assert KEYS - set(BY_KEY) == set()
    assert len(BY_KEY) == sum(len(cost.keys.split()) for cost in COSTS)


def test_every_declaration_is_of_a_key_or_a_section():
    assert [key for key in BY_KEY if not any(f"{path}.".startswith((f"{key}.", f"{key}[].")) for path in KEYS)] == []


def test_a_loss_is_judged_after_the_one_that_includes_it():
    for index, guard in enumerate(GUARDS.values()):
        assert guard.within in ["", *list(GUARDS)[:index]]


def test_what_is_guarded_or_held_goes_by_the_key_that_the_plan_names():
    assert {*GUARDS, *HELD} <= {cost.key for cost in COSTS}
