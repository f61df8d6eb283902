"""`tdsv serve`: the application, and starting it."""

import os
import secrets
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from tdsv import errors
from tdsv.service.guard import Guard, refusal
from tdsv.service.routes import router
from tdsv.service.workers import Workers
from tdsv.verifier.api import Verifier

MAX_DURATION_S, MAX_WORKERS, SHUTDOWN_S = 30, 8, 5
PAGE = Path(__file__).with_name("page")
PAGE_POLICY = "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
STATUSES: dict[type, int] = {
    errors.UnknownSpeaker: 404,
    errors.AlreadyEnrolled: 409,
    errors.NothingToUndo: 409,
    errors.BadChallenge: 410,
    errors.LockedOut: 429,
    errors.BadBundle: 500,
    errors.BadVoiceprint: 500,
}


def application(verifier: Verifier, workers: Workers, key: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        workers.close()

    app = FastAPIOffline(
        redoc_url=None,
        title="tdsv",
        version=version("tdsv"),
        description="Text-prompted speaker verification. Errors have `error` and `code`.",
        swagger_ui_parameters={"validatorUrl": None},
        lifespan=lifespan,
    )
    app.state.verifier, app.state.workers = verifier, workers
    app.add_middleware(Guard, key=key)
    app.include_router(router)
    app.mount("/page", StaticFiles(directory=PAGE))
    for kind in errors.InputError, HTTPException, RequestValidationError, Exception:
        app.add_exception_handler(kind, _as_response)

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGE / "index.html", headers={"Content-Security-Policy": PAGE_POLICY})

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers without a key."""
        return {"status": "ok"}

    return app


async def _as_response(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, errors.InputError):
        is_locked = isinstance(error, errors.LockedOut)
        wait = {"Retry-After": str(vars(error)["retry_after_s"])} if is_locked else None
        return JSONResponse(errors.as_json(error), STATUSES.get(type(error), 422), wait)
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, error.headers)
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return refusal(422, "\n".join(faults))
    return refusal(500, "The service failed: its log says why.")


def run(options: Mapping[str, Any], host: str, port: int, workers: int | None) -> None:
    """`options` are those of `Verifier`."""
    if not 0 <= port < 1 << 16 or (workers is not None and workers < 1):
        raise errors.InputError("--port is from 0 to 65535, and --workers at least 1.")
    options = {**options, "max_duration_s": MAX_DURATION_S}
    verifier = Verifier(**options)
    verifier.store.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise errors.InputError(f"{error.strerror}: choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms

    given = os.environ.get("TDSV_API_KEY", "").strip()
    key = given or secrets.token_urlsafe(24)
    cores = min(len(os.sched_getaffinity(0)), MAX_WORKERS)
    app = application(verifier, Workers(options, workers or cores), key)
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    lines = [f"Serving bundle {verifier.bundle} at {address}, with the API's docs at {address}docs"]
    if not given:
        lines += [f"TDSV_API_KEY is not set, so this run's key is {key}"]
        lines += [f"Open {address}#key={key}"]
    print(*lines, sep="\n", flush=True)
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=SHUTDOWN_S)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
