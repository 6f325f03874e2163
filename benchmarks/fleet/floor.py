"""What it costs only to download a pass's data, and what kubectl takes for the pods alone."""

import subprocess
import time
from pathlib import Path
from urllib.parse import urlencode

from portal.sandbox.programs import require

METRICS = ("DCGM_FI_DEV_GPU_UTIL", "DCGM_FI_PROF_GR_ENGINE_ACTIVE", "DCGM_FI_DEV_FB_USED", "DCGM_FI_DEV_FB_FREE")


def curl_seconds(fleet, lists, at, *, gzip_lists=False):
    """One after another over one connection to each server, unpaged and undecoded."""
    folder = Path(fleet.folder)
    token = f'header = "Authorization: Bearer {(folder / "token").read_text()}"\ncacert = "{folder / "tls.crt"}"\n'
    queries = (f"max by (exported_namespace, exported_pod) (max_over_time({metric}[4h]))" for metric in METRICS)
    asked = (urlencode({"query": query, "time": at.timestamp()}) for query in queries)
    urls = [fleet.kube.configuration.host + path for path in lists]
    from_kubernetes = _curl(urls, f"{token}compressed\n" if gzip_lists else token)
    return from_kubernetes + _curl([f"{fleet.prometheus_url}/api/v1/query?{query}" for query in asked], "")


def kubectl_seconds(fleet):
    options = [f"--kubeconfig={fleet.kubeconfig}", f"--cache-dir={fleet.folder}/kubectl"]
    return _timed([require("kubectl")["kubectl"], *options, "get", "pods", "-A", "-o", "json"], "")


def _curl(urls, config):
    # The API server indents its answers for curl's own User-Agent, which doubles them.
    options = ["--silent", "--show-error", "--fail", "--fail-early", "--noproxy", "*", "--user-agent", "floor"]
    return _timed(["curl", *options, "--config", "-", *urls], config)


def _timed(command, given):
    started = time.perf_counter()
    subprocess.run(command, input=given, text=True, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started
