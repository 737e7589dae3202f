"""A model file taken apart and put together again, without the library."""

import hashlib
import json
import struct

import numpy as np


def unpack(content):
    """The document and the arrays' bytes, by the layout in docs/model-file.md."""
    header, arrays = struct.unpack_from("<QQ", content, 16)
    return json.loads(content[32 : 32 + header]), content[32 + header : 32 + header + arrays]


def pack(document, arrays, version=2):
    header = document if isinstance(document, bytes) else json.dumps(document).encode()
    body = (
        b"\x89MTRITC\n" + struct.pack("<QQQ", version, len(header), len(arrays)) + header + arrays
    )
    return body + hashlib.sha256(body).digest()


def array_at(arrays, ref):
    flat = np.frombuffer(arrays, ref["dtype"], np.prod(ref["shape"]), ref["offset"])
    return flat.reshape(ref["shape"], order=ref["order"])


def leaves(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from leaves(value)
