"""The explorer's server, which only this machine can reach."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets

from engines.errors import InputError
from trustsim.views.explorer.page import Explorer
from trustsim.views.explorer.scene import Scene

ADDRESS = "127.0.0.1"


def serve(scene: Scene, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. Every page shows the same scene, so a reload loses nothing."""
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(scene, port, announce))


async def _serve(scene: Scene, port: int, announce: Callable[[str], None]) -> None:
    try:
        sockets = bind_sockets(port, ADDRESS)
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}.") from None
    origin = f"{ADDRESS}:{sockets[0].getsockname()[1]}"
    pages = Application(FunctionHandler(lambda document: Explorer(scene, document).open()))
    site = BokehTornado(pages, extra_websocket_origins=[origin])
    site.initialize(IOLoop.current())
    site.start()
    HTTPServer(site).add_sockets(sockets)
    announce(f"http://{origin}/")
    await asyncio.Event().wait()
