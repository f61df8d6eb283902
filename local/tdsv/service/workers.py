"""Processes that do the verifier's work, so that the server always has time to answer."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from starlette.exceptions import HTTPException

from tdsv.verifier.api import Verifier

WAITING_PER_WORKER = 64

_verifier: Verifier  # in each worker


def _start(options: Mapping[str, Any]) -> None:
    global _verifier
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server lets its workers finish
    threading.Thread(target=_end_with_server, daemon=True).start()
    _verifier = Verifier(**options)


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)


def _call(method: str, arguments: tuple, keywords: dict[str, Any]) -> Any:
    return getattr(_verifier, method)(*arguments, **keywords)


class Workers:
    """Each has a `Verifier` made from `options`."""

    def __init__(self, options: Mapping[str, Any], count: int) -> None:
        self._options, self._count, self._waiting = options, count, 0
        # Enrolments take long, so they leave a worker free for logins.
        self._slow = asyncio.Semaphore(max(1, count - 1))
        self._pool = self._new_pool()
        for started in [self._pool.submit(os.getpid) for _ in range(count)]:
            started.result()

    async def call(self, method: str, *arguments: Any, **keywords: Any) -> Any:
        if self._waiting >= WAITING_PER_WORKER * self._count:
            raise HTTPException(503, "The service is busy: try again.", {"Retry-After": "1"})
        self._waiting += 1
        try:
            if method in ("enroll", "add"):
                async with self._slow:
                    return await self._run(method, arguments, keywords)
            return await self._run(method, arguments, keywords)
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    async def _run(self, *call: Any) -> Any:
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(_call, *call))
        except BrokenProcessPool:
            if pool is self._pool:
                self._pool = self._new_pool()
            raise HTTPException(503, "A worker ended: try again.", {"Retry-After": "1"}) from None

    def _new_pool(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(self._count, context, _start, (self._options,))
