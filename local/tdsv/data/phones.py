"""A language's phone set."""

import unicodedata
from pathlib import Path

from tdsv.data.inputs import Inputs

SILENCE_NAME = "SIL"


def read_phone_set(path: Path, inputs: Inputs) -> tuple[str, ...]:
    """Silence, whether it is listed or not, and then the file's phones in their order."""
    lines: dict[str, int] = {}
    known_problems = len(inputs.problems)
    for line, text in inputs.lines(path):
        phone = unicodedata.normalize("NFC", text)
        if phone.startswith("#") or phone.upper() == SILENCE_NAME:
            continue
        if len(phone.split()) > 1:
            inputs.report(path, line, "expected one phone to a line, and nothing else")
        elif phone in lines:
            inputs.report(path, line, f"{phone} is also on line {lines[phone]}: keep one")
        else:
            lines[phone] = line
    if not lines and len(inputs.problems) == known_problems:
        inputs.report(path, 0, "lists no phones")
    return SILENCE_NAME, *lines
