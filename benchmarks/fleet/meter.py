"""Counts what a piece of the portal asks of its database, Kubernetes and Prometheus."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch
from urllib.parse import urlencode

import httpx
from django.db import connection
from psycopg import Copy

from clusters.kube.client import KubeClient


@dataclass
class Counts:
    queries: int = 0
    rows_written: int = 0
    kubernetes: int = 0
    prometheus: int = 0
    # The path and selectors of each list, once however many pages it has and however often it is read.
    lists: list[str] = field(default_factory=list)


@contextmanager
def counting(api_server=""):
    """With `api_server`, calls to any other are left out, such as those of a sandbox in the same process."""
    counts, request, handle = Counts(), KubeClient.request, httpx.HTTPTransport.handle_request
    # Appending is safe in threads, and adding to a number is not.
    to_kubernetes, to_prometheus = [], []

    def on_query(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        counts.queries += 1
        if sql.startswith(("INSERT", "UPDATE", "DELETE")):
            counts.rows_written += max(context["cursor"].rowcount, sql.startswith("INSERT"))
        return result

    def on_copy(copy, row, write_row=Copy.write_row):
        counts.rows_written += 1
        write_row(copy, row)

    def on_kubernetes(kube, method, path, **options):
        if api_server in ("", kube.configuration.host):
            to_kubernetes.append((path, dict(options.get("query") or {})))
        return request(kube, method, path, **options)

    def on_prometheus(transport, sent):
        to_prometheus.append(sent.url.path)
        return handle(transport, sent)

    with (
        connection.execute_wrapper(on_query),
        patch.object(Copy, "write_row", on_copy),
        patch.object(KubeClient, "request", on_kubernetes),
        patch.object(httpx.HTTPTransport, "handle_request", on_prometheus),
    ):
        yield counts
    counts.kubernetes, counts.prometheus = len(to_kubernetes), len(to_prometheus)
    lists = (
        f"{path}?{urlencode({key: value for key, value in query.items() if key.endswith('Selector')})}"
        for path, query in to_kubernetes
        if "limit" in query
    )
    counts.lists = list(dict.fromkeys(lists))
