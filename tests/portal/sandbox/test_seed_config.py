from django.utils import timezone

from actions.admission.kinds import resource_of
from actions.admission.loading import rehearsal_rules
from policies.config.scopes import count_in_force
from portal.cli.startup import SANDBOX_ACTOR as ACTOR
from portal.sandbox.demo import RUNNING, WAITING
from portal.sandbox.seed import seed


def test_every_example_workload_passes_the_example_policies(db):
    seed(ACTOR)
    assert count_in_force(ACTOR) == 2
    rules = rehearsal_rules(None)
    for example in (*RUNNING, *WAITING):
        manifest = example.manifest(timezone.now())
        ruling, _ = rules.rehearse(resource_of(manifest), manifest, example.namespace)
        assert not ruling.refusals, example.name
