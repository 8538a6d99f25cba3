"""apt and its relatives, for Kubernetes' three packages."""

import fnmatch
import re

from ...machines.documents import text_of
from ...machines.layout import PACKAGES, install, version_of
from ...machines.node import Node
from ..command import Command, command
from ..options import CommandError
from .access import node_of

LAST_PATCHES = {"1.33": 7, "1.34": 4, "1.35": 1}
_SOURCES, _REVISION, _FAILED = "/etc/apt/sources.list.d/kubernetes.list", "-1.1", 100
_OPTIONS = "y|yes q|quiet a|all-versions installed upgradable reinstall allow-downgrades allow-change-held-packages"


def offered(node: Node) -> list[str]:
    """The newest comes first."""
    minor = node.state.repository
    return [f"{minor}.{patch}{_REVISION}" for patch in range(LAST_PATCHES.get(minor, -1), -1, -1)]


def installed(node: Node, name: str) -> str:
    version = version_of(node.files, f"/usr/bin/{name}")
    return version and version.removeprefix("v") + _REVISION


def _origin(node: Node) -> str:
    return f"https://pkgs.k8s.io/core:/stable:/v{node.state.repository}/deb"


@command(_OPTIONS, least=1, most=100, failure_code=_FAILED)
async def apt(run: Command) -> None:
    node, (verb, *names) = node_of(run.process), run.operands
    match verb:
        case "update":
            await _update(run, node)
        case "install":
            await _install(run, node, dict(_resolve(node, name) for name in names))
        case "upgrade" if not names:
            free = (name for name in PACKAGES if name not in node.state.held and installed(node, name))
            await _install(run, node, dict(_resolve(node, name) for name in free))
        case "upgrade":
            await _install(run, node, dict(_resolve(node, name) for name in names))
        case "madison" | "policy" | "show" | "list":
            for name in map(_known, names or PACKAGES):
                await run.write(_describe(node, name, verb, every="a" in run))
        case _:
            raise CommandError(f"minik8s does not simulate {verb}")


apt_get = apt_cache = apt


@command(least=1, most=100, failure_code=_FAILED)
async def apt_mark(run: Command) -> None:
    node, (verb, *names) = node_of(run.process), run.operands
    if verb not in ("hold", "unhold", "showhold"):
        raise CommandError(f"Invalid operation {verb}")
    for name in [] if verb == "showhold" else map(_known, names):
        node.state.held = sorted({*node.state.held, name} if verb == "hold" else set(node.state.held) - {name})
        node.save()
        await run.write(f"{name} set on hold.\n" if verb == "hold" else f"Canceled hold on {name}.\n")
    await run.write("".join(f"{name}\n" for name in node.state.held) if verb == "showhold" else "")


@command("l|list")
async def dpkg(run: Command) -> None:
    if "l" not in run:
        raise CommandError("minik8s simulates only dpkg -l")
    node = node_of(run.process)
    for name in (name for name in PACKAGES if installed(node, name) and (name in run.operands or not run.operands)):
        await run.write(f"{'h' if name in node.state.held else 'i'}i  {name:<12} {installed(node, name):<12} amd64\n")


def _known(name: str) -> str:
    if name not in PACKAGES:
        raise CommandError(f"Unable to locate package {name}. minik8s has only {', '.join(PACKAGES)}")
    return name


def _resolve(node: Node, word: str) -> tuple[str, str]:
    name, _, pattern = word.partition("=")
    choices = fnmatch.filter(offered(node), pattern[:32] or "*")
    if _known(name) and not choices:
        raise CommandError(f"Version '{pattern}' for '{name}' was not found")
    return name, choices[0]


async def _update(run: Command, node: Node) -> None:
    named = re.search(r"(?m)^deb .*:/v(\d\.\d{1,3})/deb", text_of(run.files, _SOURCES, ""))
    if not named or named[1] not in LAST_PATCHES:
        raise CommandError(f"{_SOURCES} names no repository that exists. There are v{', v'.join(LAST_PATCHES)}")
    node.state.repository = named[1]
    node.save()
    await run.write(f"Get:1 {_origin(node)}  InRelease\nReading package lists... Done\n")


async def _install(run: Command, node: Node, wanted: dict[str, str]) -> None:
    """Without -y a person would be asked, and is taken to agree."""
    changes = {name: new for name, new in wanted.items() if new != installed(node, name) or "reinstall" in run}
    await run.write("Reading package lists... Done\nBuilding dependency tree... Done\n")
    if "y" in run and changes.keys() & set(node.state.held) and "allow-change-held-packages" not in run:
        raise CommandError("Held packages were changed and -y was used without --allow-change-held-packages.")
    if "y" in run and "allow-downgrades" not in run and any(new < installed(node, n) for n, new in changes.items()):
        raise CommandError("Packages were downgraded and -y was used without --allow-downgrades.")
    for name, version in wanted.items():
        if name in changes:
            install(run.files, name, f"v{version.removesuffix(_REVISION)}")
        done = "Setting up {} ({}) ...\n" if name in changes else "{} is already the newest version ({}).\n"
        await run.write(done.format(name, version))


def _describe(node: Node, name: str, verb: str, *, every: bool) -> str:
    versions, present = offered(node), installed(node, name)
    if verb == "madison":
        return "".join(f"{name:>10} | {version} | {_origin(node)}  Packages\n" for version in versions)
    if verb == "policy":
        rows = "".join(f" {'***' if version == present else '   '} {version} 500\n" for version in versions)
        return f"{name}:\n  Installed: {present or '(none)'}\n  Candidate: {versions[0]}\n  Version table:\n{rows}"
    shown = versions if every else versions[:1]
    if verb == "show":
        return "".join(f"Package: {name}\nVersion: {version}\n\n" for version in shown)
    marks = {version: " [installed]" if version == present else "" for version in shown}
    return "".join(f"{name}/unknown {version} amd64{mark}\n" for version, mark in marks.items())
