"""A webhook that allows everything, as the measure for the portal's."""

import sys

import msgspec
from aiohttp import web

from portal.tls_server import serve


async def allow(call):
    response = {"uid": msgspec.json.decode(await call.read())["request"]["uid"], "allowed": True}
    body = msgspec.json.encode({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
    return web.Response(body=body, content_type="application/json")


if __name__ == "__main__":
    application = web.Application()
    application.router.add_post("/", allow)
    serve(application, *sys.argv[1:])
