"""Starting the web application."""

import socket
import sys
import webbrowser
from threading import Thread

import uvicorn

from songtree.app import create_app
from songtree.db import migrate
from songtree.errors import InputError
from songtree.installation import Installation
from songtree.projects.demo import ensure_demo
from songtree.settings import Settings
from songtree.web.guard import LOOPBACK_HOSTS


def serve(settings: Settings, host: str, port: int, *, demo: bool, browser: bool) -> None:
    address = f"[{host}]" if ":" in host else host
    if address not in LOOPBACK_HOSTS and not settings.in_container:
        raise InputError(
            f"Without a login, anyone who could reach {host} could read and delete your work, so "
            "songtree listens only on this computer (127.0.0.1)."
        )
    with _listen(host, port) as listener:
        shown = address if address in LOOPBACK_HOSTS else "localhost"
        url = f"http://{shown}:{listener.getsockname()[1]}/"
        if demo:
            _say("Preparing the demo. The first start also compiles the models' code.")
            site = Installation(settings)
            migrate(site.engine)
            url += f"projects/{ensure_demo(site)}/tree"
            site.engine.dispose()
        _say(f"songtree is at {url}\nData folder: {settings.data_dir}\nPress Ctrl+C to stop.")
        if browser:
            # The socket already listens, so the browser's request waits until the app is up.
            Thread(target=webbrowser.open, args=[url], daemon=True).start()
        config = uvicorn.Config(
            create_app(settings), log_level="warning", lifespan="on", timeout_graceful_shutdown=5
        )
        server = uvicorn.Server(config)
        server.run([listener])
        if not server.started:
            raise InputError("The server could not start. The lines above say why.")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used: {error.strerror}. Is songtree already running? "
            "Otherwise choose another with --port."
        ) from None
    # asyncio does not set this on a socket that it is given, and every reply would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
