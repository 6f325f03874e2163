"""A new kind of workload, or a new planner, takes one file and one line."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command
from django.urls import reverse

from actions import marked_objects, services
from clusters import adapters
from clusters.kube.resources import JOB_SET, Resource
from clusters.workloads.observe import read_objects
from core.accounts.actor import Actor
from tests.support import operator_kinds, operators

ROOT = Path(__file__).parents[2]
KIND = """
from clusters.kube.resources import Resource
from clusters.adapters.base import PodSet, WorkloadType
from clusters.adapters.suspended import Suspended


class Simulation(Suspended):
    resource = Resource("lab.example.org/v1", "Simulation", "simulations")
    type = WorkloadType.TRAINING_JOB

    def pod_sets(self, manifest):
        return [PodSet.at(manifest, ("spec", "template"), manifest["spec"]["size"])]
"""
PLANNER = """
from datetime import timedelta
from uuid import UUID

from actions.proposals.stops import Mode, Policy, decide_stop
from clusters.metrics.idle import IdleRule

POLICY = Policy("scratch", UUID(int=1), "Scratch work", 1, Mode.APPROVE, IdleRule(5, None, timedelta(hours=2)))


class ScratchPlanner:
    rules = (POLICY.rule,)

    def __init__(self, cluster):
        pass

    def plan(self, snapshot, now):
        return [decide_stop(item, POLICY, snapshot, now) for item in snapshot.workloads if item.ref.name == "scratch"]
"""
# In a process of its own, since some of these are worked out on import.
WHAT_KNOWS_IT = """
import io, json, sys
import clusters.workloads
clusters.workloads.__path__.insert(0, sys.argv[1])
import django
django.setup()
from django.core.management import call_command
from actions.admission import registration, review
from clusters.workloads.permissions import needed_permissions
print(json.dumps({
    "check": [verb for resource, verb in needed_permissions() if resource.kind == "Simulation"],
    "chart": call_command("workload_rules", stdout=io.StringIO()),
    "webhook": [rule["resources"] for rule in registration._rules() if rule["apiGroups"] == ["lab.example.org"]],
    "judged": ("lab.example.org", "simulations") in review.BY_PLURAL,
}))
"""


def test_permissions_and_admission_follow_from_the_adapter(tmp_path, monkeypatch):
    package = shutil.copytree(adapters.__path__[0], tmp_path / "adapters")
    (package / "lab.py").write_text(KIND)
    names = package / "__init__.py"
    names.write_text(names.read_text().replace("NAMES = (\n", 'NAMES = (\n    "lab:Simulation",\n'))
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")

    known = json.loads(subprocess.check_output([sys.executable, "-c", WHAT_KNOWS_IT, tmp_path], cwd=ROOT))
    assert '{apiGroups: ["lab.example.org"], resources: [simulations], verbs: [get, list, patch]}' in known.pop("chart")
    assert known == {"check": ["get", "list", "patch"], "webhook": [["simulations"]], "judged": True}


def test_the_charts_rules_for_workloads_are_those_of_the_adapters(capsys):
    call_command("workload_rules")
    assert capsys.readouterr().out == (ROOT / "deploy/chart/workload-rules.yaml").read_text()


def test_a_kind_under_k8s_io_may_be_missing_from_a_cluster(work, monkeypatch):
    spark = Resource("sparkoperator.k8s.io/v1beta2", "SparkApplication", "sparkapplications")
    monkeypatch.setitem(adapters.ADAPTERS, spark, None)
    objects = read_objects(work.kube, work.namespace)
    assert (objects[spark], objects.unread) == ([], {})


@pytest.fixture
def simulation(work, cluster, sandbox_cluster, monkeypatch):
    """The kind's adapter, with a CRD and an operator for it."""
    # The usual account has the chart's role, which knows only the real kinds.
    cluster.kubeconfig_path = str(sandbox_cluster.kubeconfig)
    cluster.save()
    module = {}
    exec(KIND, module)
    adapter = module["Simulation"]()
    monkeypatch.setitem(adapters.ADAPTERS, adapter.resource, adapter)
    described = ({}, lambda template, count: {"template": template, "size": count})
    monkeypatch.setitem(operator_kinds.KINDS, adapter.resource, described)
    monkeypatch.setattr(operators, "OPERATORS", {adapter.resource: operators.OPERATORS[JOB_SET]})
    with operator_kinds.installed(work.kube, adapter.resource), operators.operating(work.kube, work.namespace):
        yield adapter.resource


@pytest.mark.real
def test_a_new_planner_stops_and_resumes_a_new_kind(
    people, client_as, work, pipeline, simulation, settings, tmp_path, monkeypatch
):
    (tmp_path / "scratch.py").write_text(PLANNER)
    monkeypatch.syspath_prepend(tmp_path)
    settings.PLANNERS = [*settings.PLANNERS, "scratch.ScratchPlanner"]
    work.start("scratch", operator_kinds.builder(simulation))

    action = pipeline.stop("scratch")
    assert (action.state, action.policy_name, work.running("scratch")) == ("done", "Scratch work", [])
    assert [str(one.target) for one in marked_objects.find(work.kube, work.namespace)[0]] == [action.target]
    for page in (reverse("action-detail", args=[action.uuid]), reverse("workload-detail", args=[action.workload.uuid])):
        shown = client_as(people.viewer).get(page).text
        assert "Simulation" in shown and "Scratch work" in shown

    services.revert(Actor.system(), action)
    pipeline.execute()
    assert pipeline.action("scratch").state == "reverted"
    assert "suspend" not in work.get("scratch", simulation)["spec"]
