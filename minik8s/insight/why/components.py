"""Why a component, or one controller, is not at work."""

from minik8s.cluster import logs
from minik8s.cluster.components import CONTROLLER_MANAGER
from minik8s.cluster.control import supervisor_of
from minik8s.cluster.report import ProcessStatus, Report
from minik8s.cluster.settings import kept_down

from .finding import Finding, well
from .inquiry import Inquiry


def explain(inquiry: Inquiry, name: str) -> Finding:
    home, settings = inquiry.reader.home, inquiry.reader.settings
    if inquiry.is_running(name):
        flags = (f"It has --{flag}={value}." for flag, value in settings.flags.get(name, {}).items())
        return well(f"The {name} is running.", *flags)
    if reason := kept_down(home).get(name):
        looks = "ls /etc/kubernetes/manifests", "crictl ps -a", "journalctl -u kubelet -n 20"
        commands = [f"minik8s ssh controlplane -- {look}" for look in looks]
        return Finding(f"The {name} is not running: {reason}.", commands=commands)
    if settings.compose:
        commands = [f"docker compose logs {name}", f"docker compose start {name}"]
        return Finding(f"The {name} does not answer.", commands=commands)
    if not (supervisor := supervisor_of(home)):
        return Finding(f"The {name} is not running, because the cluster is down.", commands=["minik8s up"])
    if name in settings.stopped:
        return Finding(f"The {name} is not running: it was stopped.", commands=[f"minik8s start {name}"])
    process = Report.load(home, supervisor).processes.get(name, ProcessStatus())
    state = "runs, but fails its health check" if process.pid else f"is being restarted: it {process.last_exit}"
    last_lines = b"".join(logs.read(home.log(name), last_lines=3)).decode(errors="replace").splitlines()
    return Finding(f"The {name} {state}.", [f"log: {line}" for line in last_lines], commands=[f"minik8s logs {name}"])


def idle(inquiry: Inquiry, component: str) -> list[Finding]:
    """A cause, if the component does not run."""
    return [] if inquiry.is_running(component) else [explain(inquiry, component)]


def idle_controller(inquiry: Inquiry, name: str, *aliases: str) -> list[Finding]:
    """The same for a controller. `name` lacks the ending `-controller`."""
    if stopped := idle(inquiry, CONTROLLER_MANAGER):
        return stopped
    if inquiry.reader.settings.runs_controller(f"{name}-controller", name, name.replace("-", ""), *aliases):
        return []
    summary = f"The {name}-controller is switched off by the controller manager's --controllers flag."
    return [Finding(summary, commands=["minik8s up --controller-manager-flag controllers-"])]
