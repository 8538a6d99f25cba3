"""openssl, for reading certificates and for asking for one."""

import asyncio
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from ..command import Command, command
from ..options import CommandError, whole_number
from .x509_text import as_text, distinguished, extensions, facts_of

T = TypeVar("T")
Key = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey

_PEM = serialization.Encoding.PEM
_OPTIONS = (
    "in= out= noout text subject issuer serial dates startdate enddate fingerprint ext= checkend= new key= subj= req "
    "x509 days= CA= CAkey= CAcreateserial CAfile= newkey= keyout= nodes|noenc sha256 verify"
)


def _with_two_dashes(arguments: list[str]) -> list[str]:
    """All of openssl's options are long ones."""
    return [f"-{word}" if word[:1] == "-" and word[1:2].isalpha() else word for word in arguments]


@command(_OPTIONS, least=1, rewrite=_with_two_dashes)
async def openssl(run: Command) -> int:
    verb, *operands = run.operands
    try:
        if verb == "x509":
            return await _x509(run)
        if verb == "genrsa":
            await _emit(run, _key_pem(await _new_key(run, operands[0] if operands else "2048")))
        elif verb == "req":
            await _request(run)
        elif verb == "verify" and operands:
            return await _verify(run, operands[0])
        else:
            raise CommandError("minik8s simulates x509, genrsa, req and verify")
    except (ValueError, TypeError, OverflowError, UnsupportedAlgorithm) as error:
        raise CommandError(str(error)) from error
    return 0


async def _load(run: Command, path: str, what: str, loader: Callable[[bytes], T]) -> T:
    try:
        return loader(await run.read_all(run.open(path)))
    except (ValueError, x509.InvalidVersion):
        raise CommandError(f"Could not read {what} from {'<stdin>' if path == '-' else path}") from None


async def _certificate(run: Command, path: str) -> x509.Certificate:
    return await _load(run, path, "certificate", x509.load_pem_x509_certificate)


async def _key(run: Command, path: str) -> Key:
    key = await _load(run, path, "private key", lambda pem: serialization.load_pem_private_key(pem[:8192], None))
    if not isinstance(key, Key):
        raise CommandError("minik8s simulates only RSA and elliptic-curve keys")
    return key


async def _new_key(run: Command, bits: str) -> Key:
    if not 1024 <= whole_number(bits) <= 4096:
        raise CommandError("a key has from 1024 to 4096 bits")
    await run.process.work(1)
    return await asyncio.to_thread(rsa.generate_private_key, 65537, int(bits))


def _key_pem(key: Key) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


async def _emit(run: Command, data: bytes | str) -> None:
    await run.send(run.open(run.get("out", "-"), "w"), data.encode() if isinstance(data, str) else data)


async def _x509(run: Command) -> int:
    if "req" in run:
        if not ("CA" in run and "CAkey" in run):
            raise CommandError("x509 -req needs -CA and -CAkey")
        request = await _load(run, run.get("in", "-"), "request", x509.load_pem_x509_csr)
        issuer = (await _certificate(run, run.get("CA"))).subject
        certificate = _signed(run, request, issuer, await _key(run, run.get("CAkey")))
    else:
        certificate = await _certificate(run, run.get("in", "-"))
    if "checkend" in run:
        left = (certificate.not_valid_after_utc - datetime.now(UTC)).total_seconds() - run.number("checkend", 0)
        await run.write(f"Certificate will {'not ' * (left > 0)}expire\n")
        return int(left <= 0)
    await _emit(run, "".join(_shown(run, certificate)).encode() + certificate.public_bytes(_PEM) * ("noout" not in run))
    return 0


def _shown(run: Command, certificate: x509.Certificate) -> Iterator[str]:
    facts = facts_of(certificate, hashes.SHA256() if "sha256" in run else hashes.SHA1())
    for option, value in run.given:
        if option == "text":
            yield as_text(certificate)
        elif option == "ext":
            yield from (f"{title}\n    {text}\n" for name, title, text in extensions(certificate) if name in value)
        else:
            yield facts.get(option, "")


def _signed(run: Command, request: x509.CertificateSigningRequest, issuer: x509.Name, key: Key) -> x509.Certificate:
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(issuer, request.subject, request.public_key(), x509.random_serial_number())
    builder = builder.not_valid_before(now).not_valid_after(now + timedelta(days=run.number("days", 30)))
    return builder.sign(key, hashes.SHA256())


async def _request(run: Command) -> None:
    if not run.last("new", "newkey", "x509"):
        request = await _load(run, run.get("in", "-"), "request", x509.load_pem_x509_csr)
        name = distinguished(request.subject)
        text = f"Certificate Request:\n    Data:\n        Subject: {name}\n" * ("text" in run)
        pem = request.public_bytes(_PEM).decode() * ("noout" not in run)
        return await _emit(run, text + f"subject={name}\n" * ("subject" in run) + pem)
    if "key" in run:
        key = await _key(run, run.get("key"))
    else:
        key = await _new_key(run, run.get("newkey", "2048").removeprefix("rsa:"))
        run.files.write(run.get("keyout", "privkey.pem"), _key_pem(key))
    subject = _name(run.get("subj") if "subj" in run else await _ask_for_subject(run))
    request = x509.CertificateSigningRequestBuilder(subject).sign(key, hashes.SHA256())
    return await _emit(run, (_signed(run, request, subject, key) if "x509" in run else request).public_bytes(_PEM))


async def _ask_for_subject(run: Command) -> str:
    subject = ""
    for field, question in (("O", "Organization Name"), ("CN", "Common Name")):
        await run.write(f"{question} []:", 2)
        answer = (await run.process.stdin.readline()).decode(errors="replace").strip()
        subject += f"/{field}={answer}" if answer else ""
    return subject


def _name(text: str) -> x509.Name:
    try:
        parts = [x509.Name.from_rfc4514_string(part).rdns[0] for part in text.split("/")[1:] if part]
    except ValueError:
        parts = []
    if not parts or not text.startswith("/"):
        raise CommandError(f"subject name is expected to be in the format /type0=value0/type1=value1, not '{text}'")
    return x509.Name(parts)


async def _verify(run: Command, path: str) -> int:
    certificate, authority = await _certificate(run, path), await _certificate(run, run.get("CAfile", path))
    try:
        certificate.verify_directly_issued_by(authority)
        fault = "certificate has expired" if certificate.not_valid_after_utc < datetime.now(UTC) else ""
    except (ValueError, InvalidSignature):
        fault = "unable to get local issuer certificate"
    await run.write(f"{fault}\nerror {path}: verification failed\n" if fault else f"{path}: OK\n", 2 if fault else 1)
    return 2 if fault else 0
