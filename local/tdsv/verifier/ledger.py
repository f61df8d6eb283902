"""A store's SQLite database: open challenges, lockouts and the audit log.

A challenge counts as a failure from when it is drawn until it is answered with a match. So a wrong
answer, a redrawn prompt, an expired one and a crash all cost the same, and each costs once.
"""

import math
import os
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tdsv.errors import BadChallenge, LockedOut
from tdsv.files import lock

LIFETIME_S = 120
FREE_ATTEMPTS, FIRST_LOCKOUT_S, LONGEST_LOCKOUT_S = 5, 60, 24 * 3600
BUSY_S = 30
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS challenges
    (name TEXT PRIMARY KEY, id TEXT UNIQUE, prompt TEXT, expires REAL);
CREATE TABLE IF NOT EXISTS failures (name TEXT PRIMARY KEY, count INTEGER, latest REAL);
CREATE TABLE IF NOT EXISTS audit
    (time TEXT, event TEXT, name TEXT, challenge TEXT, bundle TEXT, score REAL, reason TEXT);
CREATE INDEX IF NOT EXISTS audit_by_name ON audit (name);
"""


@dataclass(frozen=True)
class Challenge:
    """A prompt that `name` may answer once, until `expires_at` (ISO 8601, in UTC)."""

    id: str
    name: str
    prompt: str
    expires_at: str


@dataclass(frozen=True)
class Event:
    """A line of the audit log."""

    time: str
    event: str
    name: str
    challenge: str | None = None
    bundle: str | None = None
    score: float | None = None
    reason: str | None = None


def lockout_s(failures: int) -> float:
    """The wait after so many in a row. It doubles with each."""
    if failures < FREE_ATTEMPTS:
        return 0
    return min(FIRST_LOCKOUT_S * 2 ** (failures - FREE_ATTEMPTS), LONGEST_LOCKOUT_S)


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


class Ledger:
    """Any number of threads and processes on one machine can share the file."""

    def __init__(self, path: Path) -> None:
        self._path, self._turn = path, threading.RLock()
        self._connections: dict[int, sqlite3.Connection] = {}  # none may cross a fork

    def __reduce__(self) -> tuple:
        return Ledger, (self._path,)

    def __del__(self) -> None:
        if connection := self._connections.get(os.getpid()):
            connection.close()

    def draw(self, name: str, prompt: str, lifetime_s: float) -> Challenge:
        """It replaces the name's open challenge."""
        with self._transaction() as db:
            now, query = time.time(), "SELECT count, latest FROM failures WHERE name = ?"
            count, latest = db.execute(query, [name]).fetchone() or (0, 0)
            if lockout_s(count) and (wait_s := math.ceil(latest + lockout_s(count) - now)) > 0:
                error = LockedOut(
                    f"'{name}' is locked out after {count} challenges without a match. "
                    f"Try again in {wait_s} s, or have an operator unlock the name."
                )
                error.retry_after_s = wait_s
                raise error
            drawn = Challenge(secrets.token_hex(16), name, prompt, _iso(now + lifetime_s))
            row = name, drawn.id, prompt, now + lifetime_s
            db.execute("REPLACE INTO challenges VALUES (?, ?, ?, ?)", row)
            db.execute("REPLACE INTO failures VALUES (?, ?, ?)", (name, count + 1, now))
            self.log("challenge", name, challenge=drawn.id)
        return drawn

    def claim(self, challenge: str, name: str | None) -> Challenge:
        """Use a challenge up. Of all who try at once, one succeeds."""
        with self._transaction() as db:
            query = "DELETE FROM challenges WHERE id = ? RETURNING name, prompt, expires"
            if not (rows := db.execute(query, [challenge]).fetchall()):
                raise BadChallenge("This challenge is used, replaced or unknown: draw a new one.")
            ((owner, prompt, expires),) = rows
            if name not in (None, owner):
                problem = "is another person's"
            elif time.time() > expires:
                problem = "has expired"
            else:
                db.execute("UPDATE failures SET latest = ? WHERE name = ?", (time.time(), owner))
                return Challenge(challenge, owner, prompt, _iso(expires))
            self.log("refusal", owner, challenge=challenge, reason=f"the challenge {problem}")
        raise BadChallenge(f"This challenge {problem}: draw a new one.")

    def forgive(self, name: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM failures WHERE name = ?", [name])

    def unlock(self, name: str) -> None:
        with self._transaction():
            self.forgive(name)
            self.log("unlock", name)

    def forget(self, name: str) -> None:
        with self._transaction() as db:
            db.execute("DELETE FROM challenges WHERE name = ?", [name])
            self.forgive(name)
            self.log("delete", name)

    def log(
        self,
        event: str,
        name: str,
        *,
        challenge: str | None = None,
        bundle: str | None = None,
        score: float | None = None,
        reason: str | None = None,
    ) -> None:
        with self._transaction() as db:
            row = _iso(time.time()), event, name, challenge, bundle, score, reason
            db.execute("INSERT INTO audit VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def events(self, name: str | None, last: int | None) -> list[Event]:
        if not self._path.exists():
            return []
        query = f"SELECT * FROM audit {'WHERE name = :name' if name else ''} ORDER BY rowid DESC"
        with self._turn:
            given = {"name": name, "last": -1 if last is None else last}
            rows = self._connection().execute(f"{query} LIMIT :last", given).fetchall()
        return [Event(*row) for row in reversed(rows)]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """One inside another is a part of it."""
        with self._turn:
            if (db := self._connection()).in_transaction:
                yield db
                return
            with db:
                db.execute("BEGIN IMMEDIATE")
                yield db

    def _connection(self) -> sqlite3.Connection:
        if os.getpid() not in self._connections:
            # SQLite does not wait for another who is switching a new file to WAL.
            with lock(self._path.with_name(".state.lock"), mode=0o600):
                if not self._path.exists():
                    self._path.touch(0o600)
                db = sqlite3.connect(
                    self._path, timeout=BUSY_S, isolation_level=None, check_same_thread=False
                )
                db.executescript(SCHEMA)
            self._connections[os.getpid()] = db
        return self._connections[os.getpid()]
