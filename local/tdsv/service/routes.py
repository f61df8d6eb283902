"""The API. Each route is one call of `Verifier` or `Store`; its docstring is its documentation."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, File, Form, Query, Request, UploadFile
from fastapi.security import HTTPBearer

from tdsv.errors import InputError
from tdsv.service.workers import Workers
from tdsv.verifier.decision import Decision
from tdsv.verifier.ledger import Challenge, Event
from tdsv.verifier.prompts import enrollment_prompts
from tdsv.verifier.recordings import Report
from tdsv.verifier.store import Store
from tdsv.verifier.voiceprint import Enrolled

MAX_RECORDINGS = 20
SPEAKER = "/speakers/{name:path}"  # a name may hold slashes

# `Guard` checks the key. This only tells the docs of it.
router = APIRouter(prefix="/v1", dependencies=[Depends(HTTPBearer(auto_error=False))])


async def _workers(request: Request) -> Workers:
    return request.app.state.workers


async def _store(request: Request) -> Store:
    return request.app.state.verifier.store


async def _pairs(
    text: Annotated[list[str], Form(description="What each recording says, in their order.")],
    audio: Annotated[list[UploadFile], File()],
) -> list[tuple[str, bytes]]:
    if len(text) != len(audio) or len(audio) > MAX_RECORDINGS:
        raise InputError(f"Give `text` and `audio` in pairs, at most {MAX_RECORDINGS} of them.")
    return [(words, await file.read()) for words, file in zip(text, audio, strict=True)]


Pool = Annotated[Workers, Depends(_workers)]
Voices = Annotated[Store, Depends(_store)]
Pairs = Annotated[list[tuple[str, bytes]], Depends(_pairs)]
Rate = Annotated[float | None, Form(description="In place of the service's rate.")]


@router.get("/enrollment-prompts")
async def prompts(
    count: Annotated[int, Query(le=MAX_RECORDINGS)] = 6,
) -> dict[str, list[str]]:
    """Phrases to enrol with, which cover the words of the challenges."""
    return {"prompts": enrollment_prompts(count)}


@router.post("/recordings")
async def check(text: Annotated[str, Form()], audio: UploadFile, workers: Pool) -> Report:
    """What enrolment would get from one recording, and its `problem` if any. Nothing is stored."""
    return await workers.call("check", text, await audio.read())


@router.get("/speakers")
def speakers(store: Voices) -> list[Enrolled]:
    """Everyone who is enrolled."""
    return store.speakers()


@router.get(SPEAKER)
def speaker(name: str, store: Voices) -> Enrolled:
    """One speaker."""
    return store.enrolled(name)


@router.put(SPEAKER)
async def enroll(name: str, pairs: Pairs, workers: Pool, overwrite: bool = False) -> Enrolled:
    """Enrol a speaker. The voiceprint is on disk when this answers."""
    return await workers.call("enroll", name, pairs, overwrite=overwrite)


@router.delete(SPEAKER)
def delete(name: str, store: Voices) -> dict[str, str]:
    """Delete all that is kept of a speaker, but for the audit log."""
    store.delete(name)
    return {"deleted": name}


@router.post(f"{SPEAKER}/recordings")
async def add(name: str, pairs: Pairs, workers: Pool) -> Enrolled:
    """Add recordings to a voiceprint."""
    return await workers.call("add", name, pairs)


@router.post(f"{SPEAKER}/undo")
def undo(name: str, store: Voices) -> Enrolled:
    """Take back the recordings that were added last."""
    return store.undo(name)


@router.post(f"{SPEAKER}/unlock")
def unlock(name: str, store: Voices) -> dict[str, str]:
    """Lift a lockout."""
    store.unlock(name)
    return {"unlocked": name}


@router.post("/challenges")
def challenge(name: Annotated[str, Body(embed=True)], request: Request) -> Challenge:
    """Draw a prompt. It replaces the name's last one, and is a failure until it is matched."""
    return request.app.state.verifier.challenge(name)


@router.post("/challenges/{id}")
async def answer(
    id: str,
    audio: UploadFile,
    workers: Pool,
    name: Annotated[str | None, Form(description="If given, it must be the challenge's.")] = None,
    false_accept_percent: Rate = None,
) -> Decision:
    """Answer a challenge, once. A rejection has status 200 too: read `accepted`."""
    options = {"name": name, "false_accept_percent": false_accept_percent}
    return await workers.call("answer", id, await audio.read(), **options)


@router.get("/audit")
def audit(
    store: Voices, name: str | None = None, last: Annotated[int, Query(ge=1, le=10_000)] = 100
) -> list[Event]:
    """The latest events, oldest first."""
    return store.audit(name, last)
