import pytest


@pytest.fixture
def keep():
    """`keep(REGISTRY)` returns the registry, and gives it its present plugins back after the test."""
    saved = []

    def keep(registry):
        saved.append((registry, dict(registry)))
        return registry

    yield keep
    for registry, plugins in reversed(saved):
        registry.clear()
        registry.update(plugins)
