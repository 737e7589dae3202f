"""Dataclasses that cache what they derive from their fields."""

from dataclasses import fields
from typing import Any


class PicklesFields:
    """Pickles the fields alone. What was cached may be compiled, and is rebuilt at first use."""

    def __getstate__(self: Any) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
