"""Pods and stops that were stored as whole GPUs get the mean part of a card of their node's slices or shares."""

from collections import defaultdict
from statistics import fmean

from django.db import migrations


def set_fractions(apps, editor):
    # By cluster and node: the mean part of a card that a slice or a share is. Surveys also know nodes that have gone.
    parts, all_divided = {}, set()
    for survey in apps.get_model("reports", "Survey").objects.all():
        parts |= {(survey.cluster_id, node): rate[2] for node, rate in survey.rates.items() if rate[2:] and rate[2]}
        survey.rates = {node: rate[:2] for node, rate in survey.rates.items()}
        survey.save(update_fields=["rates"])
    for cluster, node, picture in apps.get_model("nodes", "Node").objects.values_list("cluster", "name", "picture"):
        cards = picture.get("cards", ())
        if divided := [card for card in cards if card["kind"] != "whole" and card["parts"]]:
            # The smallest MIG slice has an eighth of the memory, but a seventh of the compute.
            parts[cluster, node] = fmean(
                max(part["size"] / card["width"], 1 / 7 if card["kind"] == "mig" else 0)
                for card in divided
                for part in card["parts"]
            )
            if len(divided) == len(cards):
                all_divided.add((cluster, node))

    pods, by_workload = apps.get_model("workloads", "PodRecord").objects, defaultdict(dict)
    for (cluster, node), part in parts.items():
        here = pods.filter(workload__cluster=cluster, node=node).exclude(gpu_kinds={})
        if (cluster, node) not in all_divided:
            here = here.exclude(gpu_kinds__has_key="whole", shares_card=False)
        for workload in here.values_list("workload", flat=True):
            by_workload[workload][node] = part
        here.update(gpu_fraction=part)

    workloads, actions = apps.get_model("workloads", "Workload").objects, apps.get_model("actions", "Action").objects
    for workload, by_node in by_workload.items():
        # Only by its newest pod, since it may have moved on to whole cards.
        newest = pods.filter(workload=workload).exclude(gpu_kinds={}).exclude(node="").latest("pk")
        workloads.filter(pk=workload).update(gpu_fraction=newest.gpu_fraction)
        for stop, nodes in actions.filter(workload=workload, kind="stop").values_list("pk", "node_names"):
            fraction = fmean(by_node.get(node, 1) for node in nodes) if nodes else newest.gpu_fraction
            actions.filter(pk=stop).update(gpu_fraction=fraction)

    for cluster in apps.get_model("clusters", "Cluster").objects.all():
        if cards := list(cluster.nodes.values_list("gpus", flat=True)):
            cluster.gpu_capacity = sum(cards)
            cluster.save(update_fields=["gpu_capacity"])


class Migration(migrations.Migration):
    dependencies = [
        ("reports", "0001_initial"),
        ("nodes", "0001_initial"),
        ("actions", "0004_gpu_fraction"),
        ("clusters", "0002_gpu_fraction"),
        ("workloads", "0004_gpu_fraction"),
    ]
    operations = [migrations.RunPython(set_fractions)]
