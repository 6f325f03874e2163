from clusters.connections.models import Cluster
from clusters.nodes.models import Node, NodeGroup, gpu_hour_prices


def test_a_node_without_a_price_costs_the_mean_of_its_models_others(db):
    cluster = Cluster.objects.create(name="here")
    nodes = {"a": ("H100", 4), "b": ("H100", 12), "c": ("H100", None), "d": ("T4", None), "e": ("", 2), "f": ("", None)}
    for name, (model, price) in nodes.items():
        group = NodeGroup.objects.create(cluster=cluster, key=name, name=name, price_per_hour=price)
        cards = {"cards": [{"kind": "whole", "parts": [{}]}] * 2}
        Node.objects.create(cluster=cluster, uid=name, name=name, group=group, product=model, picture=cards)

    prices = {name: rate.dollars_per_card_hour for name, rate in gpu_hour_prices(cluster).items()}

    assert prices == {"a": 2, "b": 6, "c": 4, "d": None, "e": 1, "f": None}

    NodeGroup.objects.filter(name="e").update(transfer_per_gpu_hour="0.25")
    assert gpu_hour_prices(cluster)["e"].dollars_per_card_hour == 1.25
