"""An example of a new kind of workload."""

from clusters.adapters.base import PodSet, WorkloadType
from clusters.adapters.suspended import Suspended
from clusters.kube.resources import Resource


class Simulation(Suspended):
    resource = Resource("lab.example.org/v1", "Simulation", "simulations")
    type = WorkloadType.TRAINING_JOB

    def pod_sets(self, manifest):
        return [PodSet.at(manifest, ("spec", "template"), manifest["spec"]["size"])]
