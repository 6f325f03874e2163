"""The only module that imports the sandbox. `gpuportal serve` loads it when a sandbox is asked for, after Django."""

from contextlib import ExitStack
from pathlib import Path

import click
from django.db import transaction

from clusters.connections.models import Admission, Cluster
from clusters.connections.services import connect_file, update_cluster
from portal.cli.startup import SANDBOX_ACTOR, has_sandbox_examples
from portal.sandbox import seed
from portal.sandbox.start import Sandbox, start_sandbox


def start(running: ExitStack, flavor: str, data_dir: Path) -> tuple[Sandbox, bool]:
    """Start the sandbox and connect it. The second result says whether the examples were created just now."""
    sandbox = running.enter_context(start_sandbox(flavor, data_dir, click.echo))
    is_new = not has_sandbox_examples()
    with transaction.atomic():
        cluster = connect_file(SANDBOX_ACTOR, "default", sandbox.kubeconfig, sandbox.prometheus_url)
        if is_new:
            seed.seed(SANDBOX_ACTOR)
            update_cluster(SANDBOX_ACTOR, cluster, trust_owner_annotations=True)
    if is_new:
        # These call the cluster, so they must not run in the transaction.
        seed.describe_queues(SANDBOX_ACTOR, cluster)
        seed.price_groups(SANDBOX_ACTOR, cluster)
    return sandbox, is_new


def add_members() -> str:
    """Return the line that says how to sign in as a member. Call it after `ensure_admin`, which expects no users."""
    password = seed.add_members(SANDBOX_ACTOR)
    return password and f"  Member:   {seed.MEMBER}, with the password {password} (shown only this once)"


def enforce_admission() -> None:
    update_cluster(SANDBOX_ACTOR, Cluster.objects.get(name="default"), admission=Admission.ENFORCE)
