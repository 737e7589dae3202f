"""The bytes of a model file: a JSON document, the arrays that it refers to, and a checksum."""

import hashlib
import json
import math
import os
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mtritc._util.atomic import replacing

MAGIC = b"\x89MTRITC\n"
VERSION = 2
_PREFIX = struct.Struct("<8sQQQ")  # magic, version, bytes of JSON, bytes of arrays
_DIGEST_BYTES = 32


class ModelFileError(ValueError):
    """The file is not a model file, or is cut short, altered or too new."""


class Arrays:
    """The arrays' section of a file. Equal arrays are stored once."""

    def __init__(self, content: memoryview | None = None) -> None:
        self.parts = [] if content is None else [content]
        self._written: dict[object, list[tuple[int, memoryview]]] = {}
        self._length = 0
        self._read: dict[str, NDArray[Any]] = {}
        self._unread = 0 if content is None else len(content)

    def add(self, array: NDArray[Any], dtype: str) -> dict[str, Any]:
        """Appends the array, and returns its reference. The last bits of sums depend on `order`."""
        order: Any = "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"
        content = array.astype(dtype, copy=False).ravel(order).view(np.uint8).data
        alike = self._written.setdefault((dtype, array.shape, order, bytes(content[:64])), [])
        offset = next((at for at, part in alike if np.array_equal(part, content)), None)
        if offset is None:
            offset, self._length = self._length, self._length + len(content)
            alike.append((offset, content))
            self.parts.append(content)
        return {"dtype": dtype, "shape": array.shape, "order": order, "offset": offset}

    def get(self, reference: dict[str, Any], dtype: str, axes: int) -> NDArray[Any]:
        """The array, in place and read-only. All together are no larger than the section."""
        (content,), key = self.parts, repr((dtype, axes, reference))
        if key not in self._read:
            shape, offset = reference["shape"], reference["offset"]
            if reference["dtype"] != dtype or len(shape) != axes:
                raise ValueError(f"an array should have {axes} axes and the type {dtype}")
            if not all(type(n) is int and 0 <= n <= len(content) for n in (offset, *shape)):
                raise ValueError(f"an array of shape {shape} at {offset} cannot fit in it")
            self._unread -= 8 * math.prod(shape)
            if self._unread < 0:
                raise ValueError(f"an array of shape {shape} cannot fit in it")
            flat = np.frombuffer(content, dtype, math.prod(shape), offset)
            native = np.require(flat, dtype[1:], ["ALIGNED"])
            self._read[key] = native.reshape(shape, order=reference["order"])
        return self._read[key]


def write(path: Path, document: dict[str, Any], arrays: Arrays) -> None:
    """Replaces `path`, or leaves it as it was."""
    header = json.dumps(document, allow_nan=False, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    prefix = _PREFIX.pack(MAGIC, VERSION, len(header), sum(map(len, arrays.parts)))
    digest = hashlib.sha256()
    with replacing(path) as stream:
        for part in [memoryview(prefix + header), *arrays.parts]:
            digest.update(part)
            stream.write(part)
        stream.write(digest.digest())


def read(path: Path) -> tuple[int, bytes, Arrays]:
    """The format, the JSON text and the arrays. Declared sizes are checked before they are read."""
    with path.open("rb") as stream:
        prefix, size = stream.read(_PREFIX.size), os.fstat(stream.fileno()).st_size
        if not prefix or not MAGIC.startswith(prefix[: len(MAGIC)]):
            raise ModelFileError(f"{path} is not an mtritc model file.")
        if len(prefix) < _PREFIX.size:
            raise ModelFileError(f"{path} is cut short: it has only {len(prefix)} bytes.")
        _, version, header_bytes, array_bytes = _PREFIX.unpack(prefix)
        declared = _PREFIX.size + header_bytes + array_bytes + _DIGEST_BYTES
        if size != declared:
            problem = "is cut short" if size < declared else "has been altered"
            raise ModelFileError(f"{path} {problem}: it has {size:,} bytes, not {declared:,}.")
        header, content = stream.read(header_bytes), stream.read(array_bytes)
        digest = hashlib.sha256(prefix + header)
        digest.update(content)
        if digest.digest() != stream.read():
            raise ModelFileError(f"{path} has been altered: its checksum does not match.")
    if not 1 <= version <= VERSION:
        raise ModelFileError(
            f"{path} has format {version}, which is newer than this release of mtritc reads "
            f"(format {VERSION}). Upgrade mtritc."
        )
    return version, header, Arrays(memoryview(content))
