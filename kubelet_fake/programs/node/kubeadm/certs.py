"""kubeadm certs."""

import contextlib
from datetime import UTC, datetime

from minik8s.api.tables import table

from ....machines import certificates, kubeconfigs, layout
from ....machines.documents import FaultError, text_of
from ....machines.layout import KUBERNETES, PKI
from ...command import Command

NAMES = {stem.replace("/", "-"): stem for stem in sorted((*certificates.PAIRS, *certificates.KUBECONFIGS))}


async def certs(run: Command, verb: str, names: list[str]) -> None:
    if verb == "check-expiration":
        await run.write(_expiry(run))
    elif verb == "renew" and len(names) == 1 and names[0] in (*NAMES, "all"):
        text_of(run.files, f"{PKI}/ca.key")
        for name in NAMES if names == ["all"] else names:
            layout.renew(run.files, NAMES[name])
            await run.write(f"certificate {name} renewed\n")
        await run.write("\nDone renewing certificates. Restart the control plane's pods, so that they use them.\n")
    else:
        raise FaultError(f"use `certs check-expiration`, or `certs renew` with one of: all, {', '.join(NAMES)}")


def _expiry(run: Command) -> str:
    leaves = [["CERTIFICATE", "EXPIRES", "RESIDUAL TIME", "CERTIFICATE AUTHORITY", "EXTERNALLY MANAGED"]]
    for name, stem in NAMES.items():
        authority = certificates.PAIRS[stem].authority.replace("/", "-") if stem in certificates.PAIRS else "ca"
        leaves.append([*_row(run, name, stem), authority, "no"])
    roots = [["CERTIFICATE AUTHORITY", "EXPIRES", "RESIDUAL TIME", "EXTERNALLY MANAGED"]]
    roots += ([*_row(run, stem.replace("/", "-"), stem), "no"] for stem in certificates.AUTHORITIES)
    return f"{table(leaves)}\n{table(roots)}"


def _row(run: Command, name: str, stem: str) -> list[str]:
    pem = text_of(run.files, f"{PKI}/{stem}.crt", "")
    with contextlib.suppress(FaultError):
        pem = pem or kubeconfigs.client_certificate(run.files, f"{KUBERNETES}/{stem}")
    if not (certificate := certificates.parse(pem)):
        return [f"!MISSING! {name}", "", ""]
    days = ((end := certificate.not_valid_after_utc) - datetime.now(UTC)).days
    left = "<invalid>" if days < 0 else f"{days // 365}y" if days >= 730 else f"{days}d"
    return [name, end.strftime("%b %d, %Y %H:%M UTC"), left]
