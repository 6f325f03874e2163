import gc

pytest_plugins = [
    "tests.support.browser",
    "tests.support.chart",
    "tests.support.databases",
    "tests.support.identity_provider",
    "tests.support.inboxes",
    "tests.support.people",
    "tests.support.plugins",
    "tests.support.providers",
    "tests.support.sandbox",
    "tests.support.served",
    "tests.support.volcano.programs",
    "tests.support.webhook",
    "tests.support.work",
]


def pytest_configure(config):
    gc.set_threshold(50_000)
    config.addinivalue_line("markers", "real: needs the sandbox's real Kubernetes and Prometheus")
    config.addinivalue_line("markers", "main_job: repeated by CI on the built-in sandbox with SQLite")


def pytest_collection_finish():
    # What was imported stays until the end, so the garbage collector need not walk it again and again.
    gc.freeze()
