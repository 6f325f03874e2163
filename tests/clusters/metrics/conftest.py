import pytest

from portal.sandbox.metrics import start_metrics


@pytest.fixture(scope="module", params=[pytest.param("real", marks=pytest.mark.real), "builtin"])
def metrics(request, sandbox_flavor, tmp_path_factory):
    """Both stores in turn, which holds the stand-in to the real one's answers."""
    if request.param == sandbox_flavor:
        yield request.getfixturevalue("sandbox_metrics")
    else:
        with start_metrics(request.param, tmp_path_factory.mktemp("metrics")) as running:
            yield running
