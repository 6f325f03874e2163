"""Names and labels stay text in every page, fragment and chart, wherever they came from."""

import json
from html.parser import HTMLParser

import pytest
from django.apps import apps
from django.db import models
from django.utils.html import escape

from clusters.connections.models import Cluster, Connection
from policies.gpu.models import GpuPolicy
from tests.portal.routes import all_routes, plant

NAME = "zzname"
# Short enough for a namespace's column.
MARKUP = """zz" x-in="1' x-in='1"><x-in>&amp;{{7*7}}"""
PAGES = [route for route in all_routes() if not route.is_api and not route.key.startswith("sign-")]


class Injections(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if tag == "x-in" or "x-in" in dict(attrs):
            self.found.append(self.get_starttag_text())


def write_markup_over_the_name():
    """Past the services, which would refuse much of it. What a cluster reports passes through none."""
    # A GPU policy is checked again when it is read.
    for model in set(apps.get_models()) - {GpuPolicy, GpuPolicy.versions.field.model}:
        rows = models.QuerySet(model)
        texts = (models.CharField, models.TextField, models.JSONField)
        fields = [field.name for field in model._meta.fields if isinstance(field, texts)]
        for row in rows.values("pk", *fields):
            pk, text = row.pop("pk"), json.dumps(row)
            if NAME in text:
                rows.filter(pk=pk).update(**json.loads(text.replace(NAME, json.dumps(MARKUP)[1:-1])))


@pytest.fixture
def objects(people, tmp_path):
    cluster = Cluster.objects.create(name="east", connection=Connection.FILE, kubeconfig_path=str(tmp_path / NAME))
    planted = plant(NAME, cluster) | {"cluster": cluster, "paused_cluster": cluster}
    cluster.workloads.update(owner_user=people.admin)
    write_markup_over_the_name()
    return planted


def test_stored_and_typed_markup_stays_text(objects, people, client_as):
    client, showing = client_as(people.admin), set()

    def check(route, response):
        if response.get("Content-Type", "").startswith("text/html"):
            assert not Injections(response.text).found, route.key
            assert escape(escape(MARKUP)) not in response.text, f"{route.key} escapes twice"
            if escape(MARKUP) in response.text:
                showing.add(route.key)

    for route in PAGES:
        address = route.address(objects)
        check(route, client.get(address))
        for tab in getattr(route.view, "tabs", ()):
            check(route, client.get(address, {"tab": tab.key}))
        if filters := getattr(route.view, "filterset_class", None):
            check(route, client.get(address, dict.fromkeys([*filters.base_filters, "sort", "next"], MARKUP)))
        if route.sample.body and not route.key.startswith("admin/ai/approvals"):
            check(route, client.post(address, dict.fromkeys(route.sample.body, MARKUP), follow=True))

    assert len(showing) > 60
    assert {"admin/ai/schedule", "admin/ai/nodes", "admin/ai/workloads/<uuid>/overview"} <= showing
    assert {"admin/ai/my-work", "admin/ai/workloads/<uuid>/stop"} <= showing
