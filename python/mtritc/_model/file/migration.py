"""Brings the document of an older format up to the current one. The arrays stay as they are."""

from typing import Any

from mtritc._model.file.columns import encoder_from_format1


def from_format1(document: dict[str, Any]) -> dict[str, Any]:
    """The document of format 2 that predicts the same."""
    inputs = document["form"]["inputs"]
    if "encoder" in inputs:
        inputs = inputs | {"encoder": encoder_from_format1(inputs["encoder"])}
    return document | {"form": document["form"] | {"type": "expansion", "inputs": inputs}}
