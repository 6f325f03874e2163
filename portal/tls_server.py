"""Serves the webhook over TLS, on an event loop.

An API server opens spare connections during a burst, and sends nothing on them. Here they hold no thread.
"""

import asyncio
import logging
import resource
import signal
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web

BACKLOG = 4096
OPEN_FILES = 65_536
# Longer than the API server's 90 seconds. A call on a connection that is just being closed would go unchecked.
KEEP_ALIVE_SECONDS = 300
GRACE_SECONDS = 2
RELOAD_SECONDS = 10

logger = logging.getLogger(__name__)


def serve(application: web.Application, host: str, port: str, certificate: str, key: str) -> None:
    """Run until SIGTERM or SIGINT."""

    async def run() -> None:
        stopped = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        async with listening(application, host, int(port), certificate, key):
            await stopped.wait()

    # Each connection is an open file, and the usual soft limit is 1,024.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
    asyncio.run(run())


@asynccontextmanager
async def listening(
    application: web.Application, host: str, port: int, certificate: str, key: str
) -> AsyncIterator[None]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    # There is no access log, since the path holds a secret.
    runner = web.AppRunner(
        application, access_log=None, keepalive_timeout=KEEP_ALIVE_SECONDS, shutdown_timeout=GRACE_SECONDS
    )
    await runner.setup()
    reloading = asyncio.create_task(_reload(context, certificate, key))
    try:
        await web.TCPSite(runner, host, port, ssl_context=context, backlog=BACKLOG).start()
        yield
    finally:
        reloading.cancel()
        await runner.cleanup()


async def _reload(context: ssl.SSLContext, certificate: str, key: str) -> None:
    """A mounted certificate is renewed in place."""
    while True:
        await asyncio.sleep(RELOAD_SECONDS)
        try:
            # A pair that does not match would break the context that is in use, so it is tried on another first.
            for one in (ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), context):
                one.load_cert_chain(certificate, key)
        except OSError as error:
            logger.warning("The webhook's certificate could not be read again, so the old one is used: %s", error)
