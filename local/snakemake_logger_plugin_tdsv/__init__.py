"""`snakemake --logger tdsv`: each rule's progress and time, and a failed job's own message.

Snakemake's bookkeeping still goes to .snakemake/log/. A dry run or --verbose shows it instead.
"""

import logging
import sys
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from snakemake_logger_plugin_tdsv.progress import RuleProgress

# Of Snakemake's notes, those that explain a wait or the lack of one.
SHOWN_NOTES = ("Nothing to be done", "Creating conda environment", "Complete log")


class LogHandler(LogHandlerBase):
    writes_to_file = needs_rulegraph = has_formatter = False
    has_filter = True

    def __post_init__(self) -> None:
        self._progress: RuleProgress | None = None
        self._rule_of: dict[int, str] = {}
        self._errors: list[str] = []
        self._is_run = False  # and not --lint, --summary or the like

    @property
    def writes_to_stream(self) -> bool:
        asked: Any = self.common_settings
        return not (asked.dryrun or asked.verbose or asked.printshellcmds or asked.debug_dag)

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if not self.writes_to_stream:
            return
        if event == LogEvent.WORKFLOW_STARTED:
            self._is_run = True
        elif not self._is_run and not str(record.msg).startswith("Assuming unrestricted"):
            self._show_note(record)
        elif event == LogEvent.RUN_INFO and not self.common_settings.quiet:
            self._progress = RuleProgress({r: n for r, n in record.stats.items() if r != "total"})
        elif event == LogEvent.JOB_INFO and self._progress:
            self._rule_of[record.jobid] = record.rule_name
            self._progress.start(record.rule_name)
        elif event == LogEvent.JOB_FINISHED and self._progress and record.job_id in self._rule_of:
            self._progress.finish(self._rule_of[record.job_id])
        elif event == LogEvent.JOB_ERROR:
            self._errors.append(_own_message(record.log) or self.format(record))
        elif getattr(record, "is_summary", False):
            self._stop()
            print(record.getMessage(), flush=True)
        elif record.levelno >= logging.WARNING and not _is_about_a_failed_job(record):
            print(self.format(record), file=sys.stderr)
        elif str(record.msg).startswith(SHOWN_NOTES):
            self._stop()
            self._show_note(record)

    def close(self) -> None:
        """Errors come last, where they are seen."""
        self._stop()
        for message in dict.fromkeys(self._errors):
            print(message, file=sys.stderr)
        self._errors.clear()
        super().close()

    def _show_note(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING or not self.common_settings.quiet:
            print(self.format(record), file=sys.stderr)

    def _stop(self) -> None:
        if self._progress:
            self._progress.stop()


def _is_about_a_failed_job(record: logging.LogRecord) -> bool:
    """Snakemake's quotation of the job's whole command, which the job's own message replaces."""
    return "CalledProcessError" in str(record.msg)


def _own_message(logs: list[str]) -> str:
    """What a stage says at the end of its log."""
    for log in filter(Path.is_file, map(Path, logs)):
        _, found, message = log.read_text(errors="replace").rpartition("tdsv: error:")
        if found:
            return found + message.rstrip()
    return ""
