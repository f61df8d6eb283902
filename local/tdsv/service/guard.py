"""What a request must pass before any of its body is read, and the form of every error."""

import asyncio
import secrets
from collections.abc import Mapping
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES, MAX_UPLOAD_S = 20_000_000, 60
CODES = {
    401: "unauthorized",
    403: "cross_origin",
    404: "not_found",
    405: "not_found",
    408: "too_slow",
    413: "too_large",
    500: "failure",
    503: "busy",
}


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": message, "code": CODES.get(status, "bad_input")}, status, headers)


class Guard:
    """Every path under /v1 needs the key. The page, the API's docs and /healthz hold no secret."""

    def __init__(self, app: ASGIApp, key: str) -> None:
        self._app, self._key = app, key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1"):
            return await self._app(scope, receive, send)
        try:
            self._check(Headers(scope=scope))
        except HTTPException as error:
            response = refusal(error.status_code, error.detail, error.headers)
            return await response(scope, receive, send)
        return await self._app(scope, _limited(receive), send)

    def _check(self, headers: Headers) -> None:
        if _is_from_another_site(headers):
            raise HTTPException(403, "Other sites' pages may not call this service.")
        scheme, _, key = headers.get("authorization", "").partition(" ")
        is_right = secrets.compare_digest(key.strip().encode("latin-1"), self._key)
        if scheme.lower() != "bearer" or not is_right:
            advice = "Send the service's key, as `Authorization: Bearer KEY`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        _check_size(int(headers.get("content-length", 0)))


def _is_from_another_site(headers: Headers) -> bool:
    """Browsers' own word comes first, since a proxy may change the Host."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and urlsplit(headers["origin"]).netloc != headers.get("host")


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"A request may hold at most {MAX_BODY_BYTES // 10**6} MB.")


def _limited(receive: Receive) -> Receive:
    """For a body that comes without its length, or never ends."""
    size, deadline = 0, asyncio.get_running_loop().time() + MAX_UPLOAD_S

    async def limited() -> Message:
        nonlocal size
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"An upload may take at most {MAX_UPLOAD_S} s.") from None
        size += len(message.get("body", b""))
        _check_size(size)
        return message

    return limited
