"""Reads the keys and certificates that flags name."""

from pathlib import Path
from typing import Literal

from minik8s.runtime.process import FatalError

from ..options import Options


def read_pem(flag: str, path: Path | None, holds: Literal["CERTIFICATE", "PRIVATE KEY"]) -> bytes:
    """Empty if the flag was not given. Parsing waits for first use: most clusters never need the library."""
    if path is None:
        return b""
    try:
        pem = path.read_bytes()
    except OSError as error:
        raise FatalError(f"cannot read {flag} {path}: {error.strerror}") from error
    if f" {holds}-----".encode() not in pem or not pem.isascii():
        raise FatalError(f"{flag} {path} holds no {holds.lower()} in PEM form")
    if b"ENCRYPTED" in pem:
        raise FatalError(f"{flag} {path} is encrypted")
    return pem


def read_root_ca(options: Options) -> bytes:
    pem = read_pem("--root-ca-file", options.root_ca_file, "CERTIFICATE")
    if b"PRIVATE KEY" in pem:
        raise FatalError(f"--root-ca-file {options.root_ca_file} holds a private key, which every pod would get")
    return pem
