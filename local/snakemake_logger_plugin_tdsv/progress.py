"""Progress by rule: bars on a terminal, and in a file a few dozen lines however long the run."""

import sys
import time
from collections import Counter
from collections.abc import Mapping
from datetime import timedelta

from rich import progress
from rich.console import Console

STEPS = 5  # in a file, the whole run's progress is noted so many times


class RuleProgress:
    def __init__(self, jobs: Mapping[str, int]) -> None:
        self._jobs, self._done = Counter(jobs), Counter[str]()
        self._started_s, self._first_s = time.monotonic(), dict[str, float]()
        self._tasks: dict[str, progress.TaskID] = {}
        self._bars = progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            refresh_per_second=2,
            disable=not sys.stderr.isatty(),
        )
        self._bars.start()

    def start(self, rule: str) -> None:
        if rule not in self._tasks:
            self._first_s[rule] = time.monotonic()
            self._tasks[rule] = self._bars.add_task(rule, total=self._jobs[rule])

    def finish(self, rule: str) -> None:
        self._bars.advance(self._tasks[rule])
        self._done[rule] += 1
        if not self._bars.disable:
            return
        done, total = self._done.total(), self._jobs.total()
        is_step = STEPS * done // total > STEPS * (done - 1) // total
        if is_step or self._done[rule] == self._jobs[rule]:
            now = time.monotonic()
            print(
                f"{timedelta(seconds=round(now - self._started_s))} {done / total:4.0%}  {rule:<20}"
                f"{self._done[rule]:>4} of {self._jobs[rule]:<4}{now - self._first_s[rule]:5.0f} s",
                file=sys.stderr,
            )

    def stop(self) -> None:
        if not self._bars.disable:
            self._bars.stop()
