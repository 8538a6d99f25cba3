"""Backslash escapes, as tr, paste, sed and awk read them."""

import re

_LETTERS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True)) | {byte: byte for byte in b'\\"/'}


def unescaped(text: bytes) -> bytes:
    """An unknown escape stays as it is."""

    def meaning(match: re.Match[bytes]) -> bytes:
        if match[3]:
            return bytes([_LETTERS[match[3][0]]]) if match[3][0] in _LETTERS else match[0]
        return bytes([(int(match[1], 8) if match[1] else int(match[2], 16)) & 255])

    return re.sub(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", meaning, text, flags=re.DOTALL)
