from dataclasses import replace

import pytest

from clusters.kube.resources import POD_GROUP, QUEUE, VOLCANO_JOB
from clusters.workloads.services import observe
from portal.sandbox import manifests
from queues.models import Queue
from queues.recyclable import spare_unrecyclable


@pytest.fixture
def idle_job_in(work, pipeline):
    pipeline.strategy(scope="training_job")
    return lambda queue, name="app": work.start(name, manifests.volcano_job, queue=queue)


def test_an_idle_job_in_a_queue_that_is_not_recyclable_is_spared_and_its_page_says_why(
    queues, idle_job_in, pipeline, client_as, people
):
    name = queues.create(recyclable=False, reclaimable=True)
    idle_job_in(name)
    idle_job_in(queues.create(recyclable=True, reclaimable=False), "other")
    pipeline.run_pass()
    assert (pipeline.action(), pipeline.action("other").state) == (None, "pending")
    text = client_as(people.admin).get(f"/admin/ai/workloads/{pipeline.workload().uuid}").text
    assert f"Its queue {name} is not recyclable." in text


def test_switching_it_off_after_approval_still_spares_the_job(queues, idle_job_in, pipeline, work):
    name = queues.create()
    idle_job_in(name)
    pipeline.run_pass()
    pipeline.approve()
    queues.edit(name, recyclable=False)
    pipeline.execute()
    assert pipeline.action().state == "withdrawn" and "not recyclable" in pipeline.action().detail
    assert work.running() and work.get(resource=VOLCANO_JOB)["status"]["state"]["phase"] == "Running"


def test_a_queue_that_is_new_or_made_again_goes_by_reclaimable_in_its_first_pass(queues, idle_job_in, pipeline):
    again = queues.create(recyclable=True)
    queues.kube.delete(QUEUE, again)
    idle_job_in(queues.outside(again, reclaimable=False))
    idle_job_in(queues.outside(reclaimable=False), "other")
    pipeline.run_pass()
    assert not pipeline.cluster.actions.exists()
    assert "not recyclable" in pipeline.workload().policies[0]["outcome"]


def test_a_queue_made_again_and_a_child_are_not_recyclable_if_the_old_one_or_the_parent_is_not(
    queues, idle_job_in, pipeline
):
    again, parent = queues.create(recyclable=False), queues.create(recyclable=False)
    queues.kube.delete(QUEUE, again)
    assert again not in queues.listed()
    child = queues.create(parent=parent, recyclable=True)
    idle_job_in(queues.outside(again))
    idle_job_in(child, "other")
    pipeline.run_pass()
    assert not pipeline.cluster.actions.exists()
    assert f"{again} is not recyclable" in pipeline.workload().policies[0]["outcome"]
    assert f"is under {parent}, which is not recyclable" in pipeline.workload("other").policies[0]["outcome"]


def test_doubt_about_its_queue_spares_a_workload(queues, work, cluster):
    known, unknown = queues.create(), queues.outside()
    work.start("known", manifests.volcano_job, queue=known)
    work.start("unknown", manifests.volcano_job, queue=unknown)
    work.start("plain")
    snapshot = observe(cluster, work.namespace)

    def spared(resource):
        objects = replace(snapshot.objects, by_resource={}, unread={resource: "Forbidden."})
        marked = spare_unrecyclable(cluster, replace(snapshot, objects=objects))
        return [workload.ref.name for workload in marked.workloads if workload.spared_because]

    assert (spared(QUEUE), spared(POD_GROUP)) == (["unknown"], [])
    Queue.objects.filter(name="default").update(recyclable=False)
    assert spared(POD_GROUP) == ["plain"]
