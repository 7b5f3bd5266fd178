"""Serves a session to a browser on this computer, and to nobody else."""

from __future__ import annotations

import json
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest, Forbidden, NotFound
from werkzeug.serving import WSGIRequestHandler, make_server

from stepwell.diagrams.review.live.session import LiveSession
from stepwell.diagrams.review.page import live_page
from stepwell.errors import FileError, StepwellError

_LOOPBACK = "127.0.0.1"
_LONGEST_WAIT = 20  # seconds, for news
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(session: LiveSession, port: int, announce: Callable[[str], object]) -> None:
    """Until Ctrl-C. `announce` gets the page's address. Port 0 is any that is free."""
    token = secrets.token_urlsafe(24)

    @Request.application
    def application(request: Request) -> Response:
        _require_own(request, token)
        response = _answer(request, session)
        response.headers.update(_HEADERS)
        return response

    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        raise StepwellError(f"cannot listen on port {port}: {cause}; try another --port") from None
    with listener, suppress(KeyboardInterrupt):
        server = make_server(
            _LOOPBACK, port, application, True, request_handler=_Quiet, fd=listener.fileno()
        )
        announce(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        with session.running():
            server.serve_forever()


def _require_own(request: Request, token: str) -> None:
    """Another site can make a browser ask, even under a name of its own that leads here."""
    headers = request.headers
    host = headers.get("Host", "")
    if (
        host.partition(":")[0] not in (_LOOPBACK, "localhost")
        or headers.get("Origin", f"http://{host}") != f"http://{host}"
        or headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        or not secrets.compare_digest(request.args.get("token", "").encode(), token.encode())
    ):
        raise Forbidden("Open the address that stepwell review printed, with its token.")


def _answer(request: Request, session: LiveSession) -> Response:
    match request.method, request.path:
        case "GET", "/":
            return Response(live_page(), mimetype="text/html")
        case "GET", "/news":
            news = session.news.since(request.args.get("since", 0, int), _LONGEST_WAIT)
            return Response(news, mimetype="application/json")
        case "POST", "/ask":
            return Response(json.dumps(_outcome(request, session)), mimetype="application/json")
    raise NotFound


def _outcome(request: Request, session: LiveSession) -> dict[str, str]:
    try:
        match request.get_json():
            case {"picture": str(key)}:
                session.picture = key
                return {}
            case dict(asked):
                return session.ask(asked)
        raise BadRequest
    except FileError as error:
        return {"error": "\n".join(problem.message for problem in error.problems)}
    except StepwellError as error:
        return {"error": str(error)}
    except LookupError:
        return {"error": "the machine has changed meanwhile; try again"}


class _Quiet(WSGIRequestHandler):
    def log(self, *_: object) -> None:
        """A request's line has the token, and there are several a second."""
