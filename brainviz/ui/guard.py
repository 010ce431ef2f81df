"""What keeps the server private, however it was started. app.py has Streamlit run `lock_down` and `Gate`."""

import re

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import net_util

from brainviz.hosting import LOCAL_NAMES, is_loopback, is_public, note_address

_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[0-9a-z_.-]+))(?::\d{1,5})?")
#: Streamlit's styles and our slides are inline, and Plotly compiles code for its 3-D scenes.
_POLICY = (
    "default-src 'self' data: blob:; script-src 'self' blob: 'unsafe-inline' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'self'; form-action 'self'; frame-ancestors 'self'"
)
_HEADERS = {"Content-Security-Policy": _POLICY, "Referrer-Policy": "same-origin", "X-DNS-Prefetch-Control": "off"}


def lock_down() -> None:
    """Call before the server answers its first request."""
    # To judge a foreign WebSocket, Streamlit would ask a public service and a DNS server for this machine's address.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    # Starlette would move an upload of over 1 MB to a temporary file. Zero is no limit; Streamlit has its own.
    MultiPartParser.spool_max_size = 0
    note_address(st.get_option("server.address"))


class Gate:
    """Stands before every route: refuses what `refusal` names, and confines each page to its own origin."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if "/media/" in scope["path"] and "/static/" not in scope["path"]:
                    headers["Cache-Control"] = "no-store"  # Reports and tables stay out of the browser's cache.
            await send(message)

        reason = "" if scope["type"] == "lifespan" else refusal(scope)
        if not reason:
            await self.app(scope, receive, send_confined)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await PlainTextResponse(reason, status_code=403)(scope, receive, send)


def refusal(scope: Scope) -> str:
    """Why a request is refused, or nothing."""
    headers, public = Headers(scope=scope), is_public()
    host, origin = headers.get("host", "").lower(), headers.get("origin")
    arrived_at, _ = scope.get("server") or (None, None)
    # Another ASGI server can bind an address that Streamlit's settings know nothing of.
    if not public and not is_loopback(arrived_at):
        return "brainviz serves this machine only. To serve others, start it with `brainviz serve --host ADDRESS`."
    parts = _HOST.fullmatch(host)
    names = [name.lower() for name in st.get_option("server.allowedHosts")] if public else []
    if not parts or (parts["address"] or parts["name"]) not in (*LOCAL_NAMES, *names):
        way = "Its owner can add this one with --name." if public else "Open it at 127.0.0.1 or localhost."
        return f"brainviz does not answer to this name. {way}"
    if origin is not None and origin.lower().partition("://")[2] != host:
        return "brainviz answers its own pages only."
    if public and "/_stcore/upload_file" in scope["path"]:
        return "A public brainviz takes no uploads."
    return ""
