"""The choice between the two Python bindings of Kaldi."""

from collections.abc import Sequence
from pathlib import Path

from tdsv.kaldi import kalpy_binding
from tdsv.kaldi.binding import Binding
from tdsv.kaldi.pykaldi_client import Pykaldi


def open_binding(pykaldi: Sequence[Path] = ()) -> Binding:
    """kalpy in this process; or, given a file at the top of its environment, pykaldi there."""
    return Pykaldi(str(pykaldi[0].parent / "bin" / "python")) if pykaldi else kalpy_binding
