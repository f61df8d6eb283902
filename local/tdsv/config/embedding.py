"""A pretrained speaker embedding, as a stream of a fusion."""

from typing import Literal

from pydantic import Field

from tdsv.config.systems import StreamSpec


class Embedding(StreamSpec):
    kind: Literal["embedding"] = "embedding"
    network: str | None = Field(
        default=None,
        description="An ONNX file that maps (batch, frames, bands) to (batch, dimensions); null "
        "means Resemblyzer's.",
    )
    bands: Literal["resemblyzer", "kaldi-fbank"] = Field(
        default="resemblyzer",
        description="Its input, from 16 kHz: 40 mel energies, or WeSpeaker's 80 log energies.",
    )
    window_frames: int = Field(
        default=160,
        ge=20,
        le=3000,
        description="Speech is embedded in windows of so many 10 ms frames, which are averaged.",
    )
    nearest: int = Field(
        default=100, ge=3, description="Each side is compared with so many cohort embeddings."
    )
