from actions.steps.providers.base import NodeProvider
from actions.steps.providers.cluster_api import ClusterApi
from actions.steps.providers.karpenter import Karpenter
from clusters.nodes.fleet import Provider

PROVIDERS: dict[Provider, NodeProvider] = {
    Provider.CLUSTER_API: ClusterApi(),
    Provider.KARPENTER: Karpenter(),
    Provider.NONE: NodeProvider(),
}
