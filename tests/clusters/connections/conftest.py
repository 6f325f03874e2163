import json

import pytest


@pytest.fixture
def kubeconfig():
    """Makes the text of a kubeconfig. Its server is never called."""

    def text(*, cluster=None, user=None, **top):
        document = {
            "current-context": "main",
            "contexts": [{"name": "main", "context": {"cluster": "east", "user": "portal"}}],
            "clusters": [{"name": "east", "cluster": {"server": "https://east.invalid:6443", **(cluster or {})}}],
            "users": [{"name": "portal", "user": {"token": "hush-kube", **(user or {})}}],
        }
        return json.dumps(document | top, indent=2)

    return text
