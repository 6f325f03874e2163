"""What a higher limit per job, high priority and an exemption do, and that each ends without a worker."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from actions.admission.loading import rules_for
from actions.admission.models import Violation
from actions.admission.subject import Classes
from clusters.kube.client import ApiError
from clusters.kube.resources import CRON_JOB, JOB, POD, STATEFUL_SET
from core.accounts.actor import Actor
from core.accounts.models import Namespace
from policies.config.services import set_policy
from policies.requests.admission import Allowances
from portal.sandbox import manifests
from priority.services import update_priority
from tests.policies.requests.support import hours, pass_hours
from tests.support import wait_until

OPS = Actor.system("ops")
CLASSES = Classes({"gpuportal-high": 90, "gpuportal-low": 0, "gpuportal-10": 10, "urgent": 1000})


def limit(text):
    for workload_type in ("experiments", "tasks"):
        set_policy(OPS, workload_type, text)


def admit(namespace="research", rules=None, **template):
    """The refusals of a new pod, and the class that it gets."""
    pod = {"apiVersion": "v1", "kind": "Pod"} | manifests.pod(namespace, "one", manifests.pod_template(**template))
    ruling, shaped = (rules or rules_for(None, CLASSES)).on_create(POD, pod, namespace)
    return "; ".join(one.message for one in ruling.refusals), shaped["spec"].get("priorityClassName")


def test_a_higher_limit_applies_to_its_workspace_up_to_its_size_between_its_times(desk):
    limit("constraints: {resources: {max_slots: 4}}")
    url = desk.ask("job_limit", gpus=16, starts_at=hours(1))
    assert "the global limit for tasks is 4" in " ".join(desk.admin.get(f"{url}preview/").json()["effects"])
    desk.admin.post(f"{url}approve/")
    desk.grant("job_limit", gpus=8, starts_at=hours(1), ends_at=hours(5))
    assert admit(gpus=8)[0]
    pass_hours(1.5)
    assert admit(gpus=16)[0] == "" and "an approved request allows 16" in admit(gpus=17)[0]
    assert admit("vision", gpus=8)[0]
    cpu_job = manifests.job("research", "cpu", manifests.pod_template(gpus=0, cpu="8"))
    assert "8 CPU cores" in rules_for(None, CLASSES).on_create(JOB, cpu_job, "research")[0].refusals[0].message
    pass_hours(1)
    assert admit(gpus=8)[0] == "" and admit(gpus=9)[0]
    pass_hours(3)
    assert admit(gpus=5)[0] == "5 GPUs requested, the global limit for tasks is 4"


def test_a_webhook_that_has_lost_the_database_still_ends_it(desk):
    limit("constraints: {resources: {max_slots: 4}}")
    desk.grant("job_limit", gpus=16)
    rules, later = rules_for(None, CLASSES), timezone.now() + timedelta(hours=3)
    steps = tuple(replace(one, clock=lambda: later) if isinstance(one, Allowances) else one for one in rules.steps)
    assert admit(rules=rules, gpus=16)[0] == "" and admit(rules=replace(rules, steps=steps), gpus=16)[0]


@pytest.mark.parametrize(
    "policy", ["{}", "constraints: {priority_limit: 10}", "invariant_config: {resources: {priority: 10}}"]
)
def test_high_priority_is_given_to_new_gpu_work_and_nothing_above_it(desk, policy):
    update_priority(OPS, gpu_priority=True)
    if policy != "{}":
        limit(policy)
    cases = [{}, {"priorityClassName": "gpuportal-high"}, {"gpus": 0}, {"namespace": "vision"}]
    before = [admit(**case) for case in cases]
    url = desk.grant("high_priority")
    assert before[0][1] != "gpuportal-high"
    assert [admit(**case) for case in cases] == [("", "gpuportal-high")] * 2 + before[2:]
    refusal, given = admit(priorityClassName="urgent")
    assert policy == "{}" or refusal or given == "gpuportal-high"
    assert "lower priority: 0" in desk.admin.get(f"{url}preview/").json()["effects"][1]
    desk.member.post(f"{url}revoke/")
    assert [admit(**case) for case in cases] == before


@pytest.mark.parametrize(
    ("policy", "named", "after"),
    [
        ("{}", {}, "gpuportal-low"),
        ("invariant_config: {resources: {priority: 10}}", {}, "gpuportal-10"),
        ("constraints: {priority_limit: 10}", {"priorityClassName": "gpuportal-high"}, "gpuportal-low"),
        ("constraints: {priority_limit: 90}", {"priorityClassName": "gpuportal-high"}, "gpuportal-high"),
    ],
)
@pytest.mark.parametrize("by_edit", [False, True])
def test_pods_that_are_created_after_the_end_have_the_standing_priority(desk, policy, named, after, by_edit):
    update_priority(OPS, gpu_priority=True, defaults={"container_instance": "low"})
    if policy != "{}":
        limit(policy)

    def admitted(old=None, **spec):
        rules, new = rules_for(None, CLASSES), manifests.stateful_set("research", "app", manifests.pod_template(**spec))
        ruling, shaped = (
            rules.on_update(STATEFUL_SET, old, new, "research")
            if old
            else rules.on_create(STATEFUL_SET, new, "research")
        )
        assert not ruling.refusals
        return shaped

    def class_of_a_new_pod():
        pod = manifests.pod("research", "app-0", workload["spec"]["template"])
        pod["metadata"]["ownerReferences"] = [
            manifests.owner_reference(workload | {"metadata": {"name": "app", "uid": "1"}})
        ]
        ruling, shaped = rules_for(None, CLASSES).on_create(POD, pod, "research")
        assert not ruling.refusals
        return shaped["spec"]["priorityClassName"]

    before = admitted() if by_edit and named else None
    desk.grant("high_priority")
    workload = admitted(before, **named)
    assert class_of_a_new_pod() == "gpuportal-high"
    pass_hours(3)
    assert class_of_a_new_pod() == after


@pytest.mark.real
def test_a_cron_jobs_runs_after_the_end_must_fit_the_standing_limit(desk, people, gate, work):
    def cron_job(name, gpus):
        return manifests.cron_job(work.namespace, name, manifests.pod_template(gpus=gpus))

    def run(cron_job):
        job = manifests.job(work.namespace, "run", cron_job["spec"]["jobTemplate"]["spec"]["template"])
        job["metadata"]["ownerReferences"] = [manifests.owner_reference(cron_job)]
        work.kube.create(JOB, job, dry_run=True)

    Namespace.objects.create(name=work.namespace, workspace=people.research)
    older = work.kube.create(CRON_JOB, cron_job("older", 8))
    work.kube.create(CRON_JOB, cron_job("edited", 1))
    limit("constraints: {resources: {max_slots: 4}}")
    url = desk.grant("job_limit", gpus=8)
    gate.turn("enforce")
    new = work.kube.create(CRON_JOB, cron_job("new", 8))
    edited = work.patch({"spec": cron_job("edited", 8)["spec"]}, "edited", CRON_JOB)
    run(new), run(edited)
    desk.admin.post(f"{url}revoke/")
    gate.reload()
    for one in (new, edited):
        with pytest.raises(ApiError, match="8 GPUs requested"):
            run(one)
    run(older)
    run(work.patch({"spec": cron_job("new", 4)["spec"]}, "new", CRON_JOB))


@pytest.mark.real
def test_work_that_was_admitted_goes_on_after_the_end_and_is_no_violation(desk, people, gate, work, pipeline):
    Namespace.objects.create(name=work.namespace, workspace=people.research)
    limit("constraints: {resources: {max_slots: 4}}")
    url = desk.grant("job_limit", gpus=8)
    gate.turn("enforce")
    # A workload is not listed if it was created within the same second as a rule.
    then = timezone.now() + timedelta(seconds=1)
    wait_until(lambda: timezone.now() > then)
    work.start(gpus=8)
    desk.admin.post(f"{url}revoke/")
    gate.reload()

    with pytest.raises(ApiError, match="8 GPUs requested"):
        work.kube.create(JOB, manifests.job(work.namespace, "late", manifests.pod_template(gpus=8)))
    [first] = work.running()
    work.kube.delete(POD, first["metadata"]["name"], work.namespace, gracePeriodSeconds=0)
    wait_until(lambda: [pod for pod in work.running() if pod["metadata"]["uid"] != first["metadata"]["uid"]])
    assert pipeline.run_pass().state == "done"
    assert not Violation.objects.filter(outcome="slipped").exists()


def test_an_exemption_stops_even_an_approved_stop_and_ends(desk, people, work, pipeline):
    Namespace.objects.create(name=work.namespace, workspace=people.research)
    work.start("demo"), work.start("other")
    pipeline.strategy()
    pipeline.run_pass()
    url = desk.ask("exemption", workload=str(pipeline.workload("demo").uuid))
    assert "covers: 1, with 1 GPUs. Idle workloads hold 1" in desk.member.get(f"{url}preview/").json()["effects"][0]
    pipeline.approve("demo")
    desk.admin.post(f"{url}approve/")
    pipeline.execute()
    assert (pipeline.action("demo").state, work.replicas("demo")) == ("withdrawn", 1)

    def exempt():
        pipeline.run_pass()
        return [pipeline.workload(name).spared_because.startswith("An approved request") for name in ("demo", "other")]

    assert exempt() == [True, False] and pipeline.action("other").state == "pending"
    desk.grant("exemption")
    assert exempt() == [True, True] and pipeline.action("other").state == "withdrawn"
    pass_hours(3)
    assert exempt() == [False, False] and pipeline.action("other").state == "pending"
