"""The real programs that the tests use. Running this module installs them from conda-forge."""

import asyncio
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREFIX = ROOT / ".tools"
PACKAGES = ["kubernetes-client 1.34.3.*", "kubernetes-helm 4.*", "docker-compose"]
# The real control plane is built for Linux alone. Elsewhere the tests that compare with it are skipped.
HAS_REFERENCE = sys.platform == "linux"
if HAS_REFERENCE:
    PACKAGES += ["kubernetes-server 1.34.3.*", "etcd"]


def program(name):
    path = PREFIX / "bin" / name
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing: run `make tools`")
    return path


async def install():
    import rattler

    stamp = PREFIX / "installed.txt"
    if not stamp.exists() or stamp.read_text().splitlines() != PACKAGES:
        print("Installing", ", ".join(PACKAGES), flush=True)
        records = await rattler.solve(["conda-forge"], PACKAGES, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, PREFIX, show_progress=False)
        stamp.write_text("\n".join(PACKAGES))


if __name__ == "__main__":
    asyncio.run(install())
    os._exit(0)  # rattler's threads can abort an interpreter that shuts down in the usual way
