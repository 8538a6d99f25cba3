"""What a container can tell about the machine that it runs on."""

import re

from ...nodes.machine import KERNEL
from ...system.terminal import CLEAR_SCREEN
from ..command import Command, command, small_text
from ..options import CommandError
from ..units import duration, human
from .accounts import Accounts
from .clock import format_time, pause
from .processes import facts_of


def _cores(run: Command) -> int:
    return small_text(run.files, "/proc/cpuinfo").count("processor") or 1


def _memory(run: Command) -> tuple[int, int]:
    """The bytes in all, and those that are free."""
    sizes = dict(re.findall(r"(?m)^Mem(Total|Free): +([0-9]{1,15})", small_text(run.files, "/proc/meminfo")))
    return int(sizes.get("Total", 0)) * 1024, int(sizes.get("Free", 0)) * 1024


@command("s|short i|ip-address I|all-ip-addresses d|domain f|fqdn", most=1)
async def hostname(run: Command) -> None:
    if run.operands:
        raise CommandError("sethostname: Operation not permitted")
    namespace, part = run.process.namespace, run.last("s", "i", "I", "d", "f")
    hosts = small_text(run.files, "/etc/hosts")
    rows = (row for line in hosts.splitlines() if namespace.hostname in (row := line.split())[1:])
    address, full_name, *_ = next(rows, ["", namespace.hostname])
    if part in ("i", "I"):
        await run.write(f"{address or namespace.network.address}\n")
    else:
        answers = {"s": namespace.hostname.partition(".")[0], "d": full_name.partition(".")[2], "f": full_name}
        await run.write(f"{answers.get(part, namespace.hostname)}\n")


@command("a|all s|kernel-name n|nodename r|kernel-release v|kernel-version m|machine o|operating-system", most=0)
async def uname(run: Command) -> None:
    name = run.process.namespace.hostname
    facts = {"s": "Linux", "n": name, "r": KERNEL, "v": "#1 SMP", "m": "x86_64", "o": "GNU/Linux"}
    await run.write((" ".join(fact for letter, fact in facts.items() if run.last(letter, "a")) or "Linux") + "\n")


@command("all", most=0)
async def nproc(run: Command) -> None:
    await run.write(f"{_cores(run)}\n")


@command(most=0)
async def clear(run: Command) -> None:
    await run.write(CLEAR_SCREEN)


@command(most=0)
async def tty(run: Command) -> int:
    await run.write("/dev/pts/0\n" if run.process.stdin.is_terminal else "not a tty\n")
    return int(not run.process.stdin.is_terminal)


@command(most=0)
async def uptime(run: Command) -> None:
    namespace = run.process.namespace
    now = namespace.clock.now()
    hours, minutes = divmod(int(now - min(process.started for process in namespace.processes.values())) // 60, 60)
    span = f"{hours:2}:{minutes:02}" if hours else f"{minutes} min"
    await run.write(f" {format_time('%T', now)} up {span},  0 users,  load average: 0.00, 0.00, 0.00\n")


@command("b k m g h|human", most=0)
async def free(run: Command) -> None:
    (total, left), unit = _memory(run), run.last(*"bkmgh") or "k"
    lines = [["", "total", "used", "free", "shared", "buff/cache", "available"]]
    for title, sizes in (("Mem:", (total, total - left, left, 0, 0, left)), ("Swap:", (0, 0, 0))):
        lines.append([title, *(human(size) if unit == "h" else str(size >> 10 * "bkmg".index(unit)) for size in sizes)])
    await run.write("".join(f"{title:7}" + "".join(f"{cell:>12}" for cell in cells) + "\n" for title, *cells in lines))


@command("b n= d=", most=0)
async def top(run: Command) -> None:
    """CPU time is kept for the container as a whole, so only the summary shows it."""
    namespace, accounts = run.process.namespace, Accounts(run.files)
    interval, busy = max(duration(run.get("d", "5")), 0.1), 0.0
    for count in range(run.number("n", 10**9)):
        if count:
            used = namespace.cpu.used
            await pause(run.process, interval)
            busy = (namespace.cpu.used - used) / namespace.clock.wall(interval)
        (total, left), share = _memory(run), round(min((busy + namespace.cpu.steady) / _cores(run), 1) * 100)
        row = "{pid:5} {ppid:5} {user:8.8} {stat:4} {vsz:>5}   0%   0   0% {args}\n"
        await run.write(
            CLEAR_SCREEN * ("b" not in run)
            + f"Mem: {(total - left) // 1024}K used, {left // 1024}K free, 0K shrd, 0K buff, 0K cached\n"
            + f"CPU: {share:3}% usr   0% sys   0% nic {100 - share:3}% idle   0% io   0% irq   0% sirq\n"
            + f"Load average: 0.00 0.00 0.00 1/{len(namespace.processes)} {namespace.last_pid}\n"
            + "  PID  PPID USER     STAT   VSZ %VSZ CPU %CPU COMMAND\n"
            + "".join(row.format_map(facts_of(process, run, accounts)) for process in namespace.processes.values())
        )
