"""Exports all objects as one YAML text, which changes only when the objects do."""

from dataclasses import dataclass

from clusters.connections.models import Cluster
from clusters.kube.client import TIMEOUT_SECONDS
from core.accounts.actor import Actor, require
from core.documents.credentials import HIDDEN
from core.documents.reading import MAX_BYTES, MAX_DOCUMENTS
from portal.as_code.kinds import DOCUMENT_KINDS
from queues import sync
from queues.models import QueueSource


@dataclass(frozen=True)
class Export:
    yaml: str
    warnings: list[str]


def export(actor: Actor) -> Export:
    require(actor.reads_everything, "Only platform roles may export.")
    if clusters := list(Cluster.objects.all()):
        sync.sync(clusters, TIMEOUT_SECONDS)
    stale = QueueSource.objects.exclude(error="").select_related("cluster")
    warnings = [f"{source} are as they were last seen. {source.error}" for source in stale]
    texts = []
    for kind in DOCUMENT_KINDS.values():
        for key, document in kind.stored().items():
            texts.append(kind.as_yaml(document))
            if kind.shown(document) != document:
                warnings.append(f"{key}: Its credentials are written as {HIDDEN}. Another portal will ask for them.")
    whole = "---\n".join(texts)
    if len(whole.encode()) > MAX_BYTES or len(texts) > MAX_DOCUMENTS:
        warnings.append(f"This is over 1 MiB or {MAX_DOCUMENTS:,} documents, so split it before you apply it.")
    return Export(whole, warnings)
