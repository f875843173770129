"""The explorer's server, which only this machine can reach."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from engines.errors import InputError
from scenarios.attacks.profiles import PROFILES
from scenarios.attacks.schedules import SCHEDULES
from trustsim.views import markup
from trustsim.views.explorer.frames import frame
from trustsim.views.explorer.scene import ACTIONS, Scene
from trustsim.views.web.colouring import COLOURINGS
from trustsim.views.web.overview import LAYOUTS, SIZINGS

ADDRESS = "127.0.0.1"
# A tunnel may change the port. Any other name may be a stranger's site that resolves to here.
OWN_NAMES = r"(localhost|127\.0\.0\.1|\[::1\])"
WHILE_PLAYING = ("choose", "pace", "restyle")  # Every other action stops the play.
MENUS = {
    "profile": PROFILES, "intent": ("push", "nuke"), "schedule": SCHEDULES,
    "colour": COLOURINGS, "size": SIZINGS, "layout": LAYOUTS,
}  # fmt: skip


class Broadcast:
    """Shows one scene on every open page, and plays it."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.pages: set[Page] = set()

    def changed(self) -> None:
        for page in self.pages:
            page.behind = True
            page.catch_up()

    async def run(self) -> None:
        """Play, but only while some page keeps up, so that nothing happens unseen."""
        scene = self.scene
        while True:
            await asyncio.sleep(min(max(10 * scene.stride / max(scene.end, 1), 0.1), 0.7))
            if scene.playing and any(not page.drawing for page in self.pages):
                scene.advance()
                self.changed()


class Page(WebSocketHandler):
    """One open page. It is sent a frame only once it has drawn the last, so none pile up."""

    def initialize(self, broadcast: Broadcast) -> None:
        self.broadcast, self.tab = broadcast, "step"
        self.behind = self.drawing = False

    def open(self, *_: str, **__: str) -> None:
        self.broadcast.pages.add(self)

    def on_close(self) -> None:
        self.broadcast.pages.discard(self)

    def on_message(self, message: str | bytes) -> None:
        request = json.loads(message)
        if "drawn" in request:
            self.drawing = False
        if "tab" in request:
            self.tab, self.behind = request["tab"], True
        if "do" in request:
            self._send({"message": self._do(request["do"], request["with"], request["shown"])})
            self.broadcast.changed()
        self.catch_up()

    def catch_up(self) -> None:
        if self.behind and not self.drawing:
            self.behind, self.drawing = False, True
            self._send({"frame": frame(self.broadcast.scene, self.tab)})

    def _do(self, name: str, fields: dict[str, str], shown: int) -> str:
        scene = self.broadcast.scene
        try:
            if name not in WHILE_PLAYING:
                scene.pause_at(shown)
            outcome = ACTIONS[name](scene, **fields)
        except (InputError, OSError) as error:
            scene.pause_at(shown)
            return markup.part("message", error, "alarm")
        return markup.part("message", outcome, "done") if outcome else ""

    def _send(self, content: dict[str, Any]) -> None:
        with suppress(WebSocketClosedError):
            self.write_message(markup.packed(content))


class Home(RequestHandler):
    def initialize(self, broadcast: Broadcast) -> None:
        self.scene = broadcast.scene

    def get(self) -> None:
        self.set_header("X-Frame-Options", "DENY")  # Or another site could have it clicked on.
        self.write(markup.page("explorer.html", scene=self.scene, menus=MENUS))


def serve(scene: Scene, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. Every page shows the same scene, so a reload loses nothing."""
    with suppress(KeyboardInterrupt):
        asyncio.run(serving(scene, port, announce))


async def serving(scene: Scene, port: int, announce: Callable[[str], None]) -> None:
    """Serve until cancelled. `announce` is given the address."""
    try:
        sockets = bind_sockets(port, ADDRESS)
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}.") from None
    site, shared = Application(), {"broadcast": (broadcast := Broadcast(scene))}
    site.add_handlers(OWN_NAMES, [("/", Home, shared), ("/ws", Page, shared)])
    (server := HTTPServer(site)).add_sockets(sockets)
    announce(f"http://{ADDRESS}:{sockets[0].getsockname()[1]}/")
    try:
        await broadcast.run()
    finally:
        server.stop()
        for page in list(broadcast.pages):
            page.close()
