"""Scanning directories for patient data that is readable without the key."""

import json

_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "gb18030")
_FILE_SIGNATURES = (
    b"\x89PNG\r\n",
    b"JFIF\0",
    b"Exif\0\0",
    b"%PDF-1",
    b"SQLite format",
    b"\0\0\0\0DICM",
)


def find_leaks(directories, secrets, frames=()):
    """Return files whose name or content has a secret, a frame's row or a plaintext signature."""
    texts = {
        variant
        for secret in secrets
        for variant in (secret, secret.lower(), json.dumps(secret)[1:-1])
    }
    patterns = [text.encode(encoding) for text in texts for encoding in _ENCODINGS]
    patterns += [
        *_FILE_SIGNATURES,
        *(f[len(f) // 2, :, ::step].tobytes() for f in frames for step in (1, -1)),
    ]
    matches = []
    for directory in directories:
        for path in directory.rglob("*"):
            content = path.read_bytes() if path.is_file() and path.name != "lock" else b""
            if any(pattern in path.name.encode() or pattern in content for pattern in patterns):
                matches.append(path)
    return matches
