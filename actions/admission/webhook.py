"""The webhook as a bare WSGI application, so that no middleware, session or query delays a response."""

import logging
from collections.abc import Iterable
from hmac import compare_digest
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIEnvironment

import msgspec
from django.utils import timezone

from actions.admission.models import Outcome, Violation
from actions.admission.review import Answer, answer
from actions.admission.rules_cache import CachedCluster, RulesCache
from actions.admission.violations import as_message
from clusters.kube.resources import Manifest
from clusters.objects import storable
from clusters.workloads.models import kind_title

# The API server accepts objects of up to 3 MiB, and an update contains two.
MAX_BODY_BYTES = 7 * 1024 * 1024

logger = logging.getLogger(__name__)


class Application:
    def __init__(self, cache: RulesCache) -> None:
        self.cache = cache

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        status, reply = self._handle(environ)
        body = msgspec.json.encode(reply or {"detail": status.phrase})
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
        start_response(f"{status.value} {status.phrase}", headers)
        return [body]

    def _handle(self, environ: WSGIEnvironment) -> tuple[HTTPStatus, Manifest | None]:
        path, clusters = environ.get("PATH_INFO", ""), self.cache.clusters
        if clusters is None:
            return HTTPStatus.SERVICE_UNAVAILABLE, None
        if path == "/healthz":
            return HTTPStatus.OK, None
        uuid, _, secret = path.removeprefix("/admit/").partition("/")
        cached = clusters.get(uuid)
        if cached is None or not compare_digest(secret.encode(), cached.secret.encode()):
            return HTTPStatus.NOT_FOUND, None
        length = int(environ.get("CONTENT_LENGTH") or MAX_BODY_BYTES)
        if length > MAX_BODY_BYTES:
            return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, None
        try:
            request = msgspec.json.decode(environ["wsgi.input"].read(length))["request"]
            uid = request["uid"]
        except (msgspec.DecodeError, KeyError, RecursionError, TypeError):
            return HTTPStatus.BAD_REQUEST, None
        response = self._answer(request, cached).response(uid)
        return HTTPStatus.OK, {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}

    def _answer(self, request: Manifest, cached: CachedCluster) -> Answer:
        try:
            result = answer(request, cached.current_rules, cached)
        except Exception as error:
            # The message could quote the object, and pods contain secrets.
            about = {"cluster": cached.cluster.name}
            logger.warning("A %s could not be checked: %s", request.get("kind"), type(error).__name__, extra=about)
            return Answer(warnings=("The GPU policy portal could not read this object, so no policy was checked.",))
        if result.refusals and result.resource and not request.get("dryRun"):
            now = timezone.now()
            violation = Violation(
                cluster_id=cached.cluster.pk,
                outcome=Outcome.WARNED if result.allowed else Outcome.REFUSED,
                namespace=request["namespace"],
                kind=kind_title(result.resource.api_version, result.resource.kind),
                name=storable(result.name),
                message=as_message(result.refusals),
                requested_by=storable(request.get("userInfo", {}).get("username", "")),
                first_seen_at=now,
                last_seen_at=now,
            )
            self.cache.unsaved.append(violation)
        return result
