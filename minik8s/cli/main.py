"""The commands and their options. Each imports what it needs when it runs, so that none waits for the others'."""

import io
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from minik8s import KUBERNETES_VERSION
from minik8s.api.errors import ApiError
from minik8s.cluster.components import COMPONENTS, SUPERVISOR, component_named, run_main
from minik8s.cluster.home import ClusterError, Home

from . import labs, snapshot

app = typer.Typer(
    name="minik8s",
    help="A Kubernetes control plane that starts in a second. Its state is in $MINIK8S_HOME, if that is set.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich would cut long option names short
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(snapshot.app, name="snapshot")
app.add_typer(labs.lab, name="lab")
app.add_typer(labs.exam, name="exam")

ComponentName = Annotated[str, Argument(metavar="COMPONENT", help=", ".join(COMPONENTS))]
Target = Annotated[str, Argument(metavar="COMPONENT|node/NAME", help=f"{', '.join(COMPONENTS)}, or a node")]
Namespace = Annotated[str | None, Option("--namespace", "-n", metavar="NAME", help="By default, kubectl's.")]
SpacedName = Annotated[str | None, Argument(metavar="", hidden=True)]
PassedFlags = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="A flag to pass on; may be repeated. NAME- forgets one.")
]


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"minik8s {version('minik8s')}, Kubernetes {KUBERNETES_VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def up(
    nodes: Annotated[int | None, Option(metavar="N", help="Worker nodes; 2 at first.")] = None,
    speed: Annotated[float | None, Option(metavar="X", help="Divides every simulated wait; 1 at first.")] = None,
    port: Annotated[int | None, Option(metavar="P", help="The API server's port; 0 picks a free one.")] = None,
    controller_manager_flag: PassedFlags = None,
    scheduler_flag: PassedFlags = None,
    reset_flags: Annotated[bool, Option("--reset-flags", help="Forget all flags that were passed on.")] = False,
) -> None:
    """Start or resume the cluster in the background. It remembers its options."""
    from .lifecycle import UpOptions, up

    options = UpOptions(nodes, speed, port, controller_manager_flag or [], scheduler_flag or [], reset_flags)
    up(Home.from_environment(), options)


@app.command()
def down(
    delete: Annotated[bool, Option("--delete", help="Delete its objects, snapshots, keys and logs too.")] = False,
) -> None:
    """Stop the cluster, and keep its data."""
    from .lifecycle import down

    down(Home.from_environment(), delete)


@app.command()
def status(output: Annotated[Literal["text", "json"], Option("--output", "-o", help="The format.")] = "text") -> None:
    """Show the components and nodes. Exits with 1 unless all that should run is healthy."""
    from .status import show_status

    raise typer.Exit(0 if show_status(_existing_home(), as_json=output == "json") else 1)


@app.command()
def kubeconfig() -> None:
    """Print the path of the admin's kubeconfig."""
    home = Home.from_environment()
    # Printed in any case: with an empty KUBECONFIG, kubectl would turn to the user's own cluster.
    print(home.kubeconfig)
    home.require()


@app.command()
def shell() -> None:
    """Open your shell on this cluster. It has KUBECONFIG set, and k for kubectl."""
    from .shell import open_shell

    open_shell(_existing_home())


@app.command(context_settings={"allow_interspersed_args": False})
def ssh(
    node: Annotated[str, Argument(metavar="NODE")],
    command: Annotated[list[str] | None, Argument(metavar="[-- COMMAND]", help="Without it, a prompt.")] = None,
) -> None:
    """Log in to a simulated node as root. It works while the API server is down."""
    from .ssh.terminal import ssh

    words = command or []
    raise typer.Exit(ssh(_existing_home(), node, words[1:] if words[:1] == ["--"] else words))


@app.command()
def demo() -> None:
    """Roll out, update and heal a Deployment. Shows which component does each step."""
    from .demo import play

    play(_existing_home())


@app.command()
def trace(
    target: Annotated[str | None, Argument(metavar="[TYPE/NAME]", help="Without it, the whole namespace.")] = None,
    name: SpacedName = None,
    namespace: Namespace = None,
    everywhere: Annotated[bool, Option("--all-namespaces", "-A", help="The whole cluster.")] = False,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing new changes.")] = False,
) -> None:
    """Tell who changed an object and all that it owns, and when."""
    from .trace import trace

    trace(_existing_home(), f"{target}/{name}" if name else target, namespace, everywhere, follow)


@app.command()
def why(
    target: Annotated[str, Argument(metavar="TYPE/NAME|COMPONENT")],
    name: SpacedName = None,
    namespace: Namespace = None,
    reach: Annotated[
        str | None,
        Option(metavar="TYPE/NAME[.NAMESPACE][:PORT[/UDP]]", help="Ask whether it can reach a pod or a Service."),
    ] = None,
) -> None:
    """Explain what is wrong with an object. Exits with 1 if something is."""
    from .why import why

    raise typer.Exit(0 if why(_existing_home(), f"{target}/{name}" if name else target, namespace, reach) else 1)


@app.command()
def dashboard(
    port: Annotated[int, Option(min=0, max=65535, metavar="P", help="On 127.0.0.1; 0 picks a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
) -> None:
    """Serve a live page of the cluster, until interrupted."""
    from minik8s.dashboard.main import run

    run(_existing_home(), port, browser)


@app.command()
def stop(target: Target) -> None:
    """Stop a component or a node. It stays stopped until you start it."""
    from .lifecycle import switch

    switch(_existing_home(), target, running=False)


@app.command()
def start(target: Target) -> None:
    """Start a component or a node that was stopped."""
    from .lifecycle import switch

    switch(_existing_home(), target, running=True)


@app.command()
def logs(
    component: ComponentName,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing new lines.")] = False,
    tail: Annotated[int | None, Option(min=0, help="Only this many of the last lines.")] = None,
) -> None:
    """Print the log of a component, or of the supervisor."""
    from minik8s.cluster.logs import read

    from .lifecycle import supervised_settings

    home, name = _existing_home(), component_named(component, SUPERVISOR)
    supervised_settings(home, f"logs {name}")
    for text in read(home.log(name), tail, follow):
        sys.stdout.buffer.write(text)
        sys.stdout.buffer.flush()


@app.command()
def metrics(component: ComponentName) -> None:
    """Print a component's Prometheus metrics."""
    from minik8s.cluster.admin import Admin
    from minik8s.cluster.settings import Settings

    home, name = _existing_home(), component_named(component)
    print(Admin(home, Settings.load(home)).text("GET", "/metrics", component=name), end="")


def _add_foreground_command(name: str) -> None:
    @app.command(
        name,
        help=f"Run {COMPONENTS[name].summary} in the foreground.",
        add_help_option=False,
        context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    )
    def run(context: typer.Context) -> None:
        run_main(COMPONENTS[name].module, context.args)


for _name in COMPONENTS:
    _add_foreground_command(_name)


@app.command(hidden=True)
def compose_setup(
    credentials: Annotated[Path, Option(help="Has a folder for each component.")],
    server: Annotated[str, Option(help="The API server, as the components reach it.")],
    published: Annotated[list[str], Option(metavar="COMPONENT=PORT", help="Where the host reaches a component.")],
    owner_like: Annotated[Path, Option(help="A file whose owner is to own the state folder.")],
) -> None:
    """Write the keys and the state folder of a Compose cluster."""
    from minik8s.cluster.compose import set_up

    set_up(Home.from_environment(), credentials, server, published, owner_like)


@app.command(hidden=True, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def obey(context: typer.Context, component: ComponentName, control_plane_dir: Annotated[Path, Option()]) -> None:
    """Run a component in the foreground, as its manifest on the node controlplane says."""
    from minik8s.cluster.obedience import obey
    from minik8s.runtime.orders import Mailbox

    raise typer.Exit(obey(Mailbox(control_plane_dir), component_named(component), context.args))


@app.command(hidden=True)
def healthcheck(component: ComponentName, port: Annotated[int, Option()], ca_file: Annotated[Path, Option()]) -> None:
    """Exit with 0 if a component on this host is healthy."""
    from minik8s.cluster.compose import check_health

    check_health(component_named(component), port, ca_file)


def _existing_home() -> Home:
    home = Home.from_environment()
    home.require()
    return home


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding != "utf-8":
        sys.stdout.reconfigure(errors="backslashreplace")  # a lab or an object may hold any character
    try:
        app(prog_name="minik8s")
    except (ClusterError, ApiError, OSError) as error:
        sys.exit(f"error: {error}")
