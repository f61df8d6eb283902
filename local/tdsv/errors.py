"""The errors that users see without a traceback."""

from dataclasses import asdict


class InputError(Exception):
    """Something that the user can put right. Each argument is one problem, with its fix."""

    code = "bad_input"  # for programs: unlike the messages, it stays the same in later releases

    @property
    def problems(self) -> tuple[str, ...]:
        return self.args

    def __str__(self) -> str:
        return "\n".join(self.problems)


class BadAudio(InputError):
    """A recording cannot be read, or is past a limit."""

    code = "bad_audio"


class UnknownWords(InputError):
    """The text has words that the lexicon lacks."""

    code = "unknown_words"


class UnknownSpeaker(InputError):
    """Nobody is enrolled under the name."""

    code = "unknown_speaker"


class AlreadyEnrolled(InputError):
    """The name is taken."""

    code = "already_enrolled"


class EnrollmentRefused(InputError):
    """The recordings are unfit for a voiceprint. `heard` reports on each of them."""

    code = "enrollment_refused"
    heard: tuple = ()


class DifferentVoice(EnrollmentRefused):
    """A recording is not by the speaker of the voiceprint, or of the other recordings."""

    code = "different_voice"


class ReusedRecording(InputError):
    """The recording is part of the voiceprint."""

    code = "reused_recording"


class NothingToUndo(InputError):
    """The voiceprint's last change was no `add`."""

    code = "nothing_to_undo"


class BadBundle(InputError):
    """A bundle is missing, damaged or too new."""

    code = "bad_bundle"


class BadVoiceprint(InputError):
    """A voiceprint is damaged or too new."""

    code = "bad_voiceprint"


class BadChallenge(InputError):
    """The challenge is unknown, used, replaced, expired or another person's."""

    code = "bad_challenge"


class LockedOut(InputError):
    """Too many challenges went without a match. The next can be drawn in `retry_after_s`."""

    code = "locked_out"
    retry_after_s: int = 0


def as_json(error: InputError) -> dict[str, object]:
    """The message, the code, and what else the kind of error carries."""
    extra = dict(vars(error))
    if isinstance(error, EnrollmentRefused):
        extra["heard"] = [asdict(report) for report in error.heard]
    return {"error": str(error), "code": error.code, **extra}
