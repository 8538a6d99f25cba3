"""The kernel's settings, modules and swap. A node remembers them; only swap has an effect."""

import contextlib

from ...machines import services
from ...machines.documents import text_of
from ...machines.node import Node
from ...pods.instance import readable
from ..command import Command, command
from ..options import CommandError
from .access import node_of

_DEFAULTS = {
    "fs.inotify.max_user_instances": "128",
    "fs.inotify.max_user_watches": "8192",
    "kernel.panic": "10",
    "kernel.pid_max": "4194304",
    "net.core.somaxconn": "4096",
    "net.ipv4.conf.all.rp_filter": "2",
    "net.ipv4.ip_forward": "0",
    "net.ipv6.conf.all.disable_ipv6": "0",
    "net.ipv6.conf.all.forwarding": "0",
    "net.ipv6.conf.default.forwarding": "0",
    "net.netfilter.nf_conntrack_max": "65536",
    "vm.max_map_count": "65530",
    "vm.overcommit_memory": "1",
    "vm.swappiness": "60",
}
_OF_THE_BRIDGE = {f"net.bridge.bridge-nf-call-{name}": "1" for name in ("arptables", "ip6tables", "iptables")}
_MODULES = ("br_netfilter", "ip_tables", "ip_vs", "ip_vs_rr", "ip_vs_sh", "ip_vs_wrr", "nf_conntrack", "overlay")


def _settings(node: Node) -> dict[str, str]:
    known = _DEFAULTS | (_OF_THE_BRIDGE if "br_netfilter" in node.state.modules else {})
    return {name: node.state.sysctls.get(name, value) for name, value in sorted(known.items())}


@command("a|all w|write n|values q|quiet e|ignore p|load? system", most=100)
async def sysctl(run: Command) -> None:
    node, requests = node_of(run.process), run.operands
    if "a" in run:
        requests = list(_settings(node))
    elif run.last("p", "system"):
        paths = _system_files(run) if "system" in run else run.operands or [run.get("p") or "/etc/sysctl.conf"]
        lines = (line.strip() for path in paths for line in run.files.read(path)[:65536].splitlines())
        requests = [line.decode(errors="replace") for line in lines if line[:1] not in b"#;"]
    for request in requests:
        name, equals, value = map(str.strip, readable(request).partition("="))
        if (name := name.replace("/", ".")) not in _settings(node):
            await run.complain(f"cannot stat /proc/sys/{name.replace('.', '/')}: No such file or directory")
        elif equals and not (value.isdecimal() and len(value) < 20):
            await run.complain(f'setting key "{name}": Invalid argument')
        else:
            if equals:
                node.state.sysctls[name] = value
                node.save()
            await run.write("" if "q" in run else f"{'' if 'n' in run else f'{name} = '}{_settings(node)[name]}\n")


def _system_files(run: Command) -> list[str]:
    paths = []
    with contextlib.suppress(OSError):
        paths = [f"/etc/sysctl.d/{name}" for name in run.files.listing("/etc/sysctl.d") if name.endswith(".conf")]
    return [path for path in (*paths[:64], "/etc/sysctl.conf") if text_of(run.files, path, "")]


@command("r|remove a|all v q", least=1)
async def modprobe(run: Command) -> None:
    node, names = node_of(run.process), {name.replace("-", "_") for name in run.operands}
    if unknown := names - set(_MODULES):
        raise CommandError(f"FATAL: Module {min(unknown)} not found in directory /lib/modules")
    node.state.modules = sorted(set(node.state.modules) - names if "r" in run else {*node.state.modules, *names})
    node.save()


@command(most=0)
async def lsmod(run: Command) -> None:
    rows = (f"{name:<22} 32768  0\n" for name in node_of(run.process).state.modules)
    await run.write(f"{'Module':<23} Size  Used by\n{''.join(rows)}")


@command("a|all s|summary|show")
async def swapon(run: Command) -> None:
    if "a" in run or run.operands:
        _set_swap(node_of(run.process), True)
    elif node_of(run.process).state.swap:
        await run.write("NAME      TYPE SIZE USED PRIO\n/swap.img file   2G   0B   -2\n")


@command("a|all")
async def swapoff(run: Command) -> None:
    _set_swap(node_of(run.process), False)


def _set_swap(node: Node, on: bool) -> None:
    node.state.swap = on
    node.save()
    services.revive(node)
