"""Makes an instance of a container from its spec and its image: its user, variables, files and command."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from minik8s.api.objects import Object, controller_of, dig, name_of, namespace_of, uid_of
from minik8s.api.pods import is_sidecar
from minik8s.api.quantity import milli

from ..images.image import TERMINATION_LOG, Image
from ..programs import program_named
from ..system.cpu import Cpu
from ..system.files import Files, FileSystem, Mount, User
from ..system.inodes import Disk, File
from ..system.process import Namespace, Process, which
from .environment import ConfigError, environment_of, expand
from .instance import NOT_FOUND, Instance
from .names import hostname_of
from .probes import PROBES, port_of
from .procfs import Proc

if TYPE_CHECKING:
    from .sandbox import Sandbox

_NONROOT = 65532
_IDLE_WORDS = {"sh", "/bin/sh", "bash", "/bin/bash", "-c", "sleep", "infinity", "while", "true", "do", "done"}


async def launch(sandbox: "Sandbox", spec: Object, image: Image, *, lenient: bool = False) -> Instance:
    """Raises ConfigError. Be `lenient` with a container that was running before the kubelet started."""
    pod, runtime, machine = sandbox.pod, sandbox.runtime, sandbox.host.machine
    complain: Callable[[str], None] = (lambda _: None) if lenient else _refuse
    context = pod["spec"].get("securityContext", {}) | spec.get("securityContext", {})
    if context.get("runAsNonRoot") and (why := _may_be_root(context, image)):
        complain(f'{why} (pod: "{full_name(pod)}", container: {spec["name"]})')
    services = runtime.service_variables.of(pod)
    own = await environment_of(pod, spec, services, sandbox.reader, machine, sandbox.address, complain)
    command, args = ([expand(word, own) for word in spec.get(part, ())] for part in ("command", "args"))
    if spec.get("stdin") or not _only_waits([*command, *args]):
        await sandbox.provide_token()
    if not (interface := sandbox.interface):
        raise ConfigError("the pod's sandbox is gone")

    system = FileSystem({"/": Mount(image.root.layered(Disk()))}, runtime.clock.now)
    namespace = Namespace(hostname_of(pod), system, interface, runtime.clock, Cpu(runtime.cores), program_named)
    namespace = sandbox.process_space(spec, namespace)
    apply_limits(namespace, spec, pod)
    system.mounts["/proc"] = Mount(Proc(machine, namespace), read_only=True)
    files = Files(system, _user(context, image), spec.get("workingDir") or image.workdir)
    message = _mount_all(sandbox, spec, files, own, complain)

    home = next((home for uid, _, home in image.accounts.values() if uid == files.user.uid), "/")
    env = {**image.env_for(spec["image"]), "HOSTNAME": namespace.hostname, **own}
    env.setdefault("HOME", home)
    if spec.get("tty"):
        env.setdefault("TERM", "xterm")
    instance = Instance(namespace, files, env, spec, message, sandbox.provide_token)
    argv = image.argv(command, args)
    if image.is_generic:
        env |= {"MINIK8S_IMAGE": spec["image"], "MINIK8S_PORTS": ",".join(_ports(pod, spec, image))}
    instance.is_generic = image.is_generic
    instance.start(argv, partial(_stand_in, command and argv, _is_task(pod, spec)) if image.is_generic else None)
    return instance


def full_name(pod: Object) -> str:
    """As the kubelet's messages name a pod."""
    return f"{name_of(pod)}_{namespace_of(pod)}({uid_of(pod)})"


def apply_limits(namespace: Namespace, spec: Object, pod: Object) -> None:
    limits = dig(pod["spec"], "resources", "limits", default={}) | dig(spec, "resources", "limits", default={})
    namespace.memory_limit = milli(limits.get("memory", "0")) // 1000 or None
    if (cores := milli(limits.get("cpu", "0")) / 1000) and cores != namespace.cpu.limit:
        namespace.cpu = Cpu(namespace.cpu.cores, cores, namespace.cpu.used, namespace.cpu.steady)


def _only_waits(argv: list[str]) -> bool:
    """Neither such a command nor an image's own server reads the ServiceAccount's token."""
    return all(
        word in _IDLE_WORDS or word.rstrip("smhd").isdecimal() for word in " ".join(argv).replace(";", " ").split()
    )


def _refuse(message: str) -> None:
    raise ConfigError(message)


def _may_be_root(context: Object, image: Image) -> str:
    if "runAsUser" in context:
        return "" if context["runAsUser"] else "container's runAsUser breaks non-root policy"
    name = image.user.partition(":")[0]
    if name in ("", "0"):
        return "" if image.is_generic and not name else "container has runAsNonRoot and image will run as root"
    unverifiable = f"image has non-numeric user ({name}), cannot verify user is non-root"
    return "" if name.isdecimal() else f"container has runAsNonRoot and {unverifiable}"


def _user(context: Object, image: Image) -> User:
    name, _, group = image.user.partition(":")
    if "runAsUser" in context:
        uid, group = context["runAsUser"], ""
    elif name:
        uid = int(name) if name.isdecimal() else image.accounts.get(name, (0,))[0]
    else:  # an image that we do not know is taken to suit its manifest
        uid = _NONROOT if image.is_generic and context.get("runAsNonRoot") else 0
    usual = int(group) if group.isdecimal() else next((g for u, g, _ in image.accounts.values() if u == uid), 0)
    gid: int = context.get("runAsGroup", usual)
    return User(
        uid, gid, tuple(sorted({gid, int(context.get("fsGroup", gid)), *context.get("supplementalGroups", ())}))
    )


def _mount_all(
    sandbox: "Sandbox", spec: Object, files: Files, env: dict[str, str], complain: Callable[[str], None]
) -> File:
    """Returns the file for the termination message."""
    system, message = files.system, File(mode=0o666)
    read_only = dig(spec, "securityContext", "readOnlyRootFilesystem", default=False)
    system.mounts |= {path: Mount(file, read_only) for path, file in sandbox.name_files.items()}
    mounts = [(spec.get("terminationMessagePath", TERMINATION_LOG), Mount(message))]
    for wanted in spec.get("volumeMounts", ()):
        sub_path = wanted.get("subPath") or expand(wanted.get("subPathExpr", ""), env)
        try:
            if ".." in sub_path.split("/") or sub_path.startswith("/"):
                complain(f"unable to provision SubPath `{sub_path}`: must be a relative path, without '..'")
            mounts.append((f"/{wanted['mountPath'].strip('/')}", sandbox.volumes.mount_for(wanted, sub_path)))
        except OSError:
            whose = f'volumeMount "{wanted["name"]}" of container "{spec["name"]}"'
            complain(f"failed to prepare subPath for {whose}")
    try:
        for path, mount in sorted(mounts, key=lambda pair: pair[0].count("/")):
            if path == TERMINATION_LOG:  # every image has this mount point
                system.mounts[path] = mount
            else:
                system.mount(path, mount.inode, read_only=mount.read_only)
        if "workingDir" in spec:
            Files(system).make_directories(files.cwd)
    except OSError as error:
        complain(f'cannot make "{error.filename}" in the container: {error.strerror}')
    system.mounts["/"] = Mount(system.mounts["/"].inode, read_only)
    return message


def _ports(pod: Object, spec: Object, image: Image) -> list[str]:
    """Where a stand-in listens. If nothing is known of the image, its probes are taken at their word too."""

    def declared(container: Object) -> list[str]:
        return [f"{port['containerPort']}/{port.get('protocol', 'TCP')}" for port in container.get("ports", ())]

    probes = () if image.ports else (spec.get(name, {}) for name in PROBES)
    probed = (port_of(probe[how], spec) for probe in probes for how in ("httpGet", "tcpSocket", "grpc") if how in probe)
    others = {port for other in pod["spec"]["containers"] if other["name"] != spec["name"] for port in declared(other)}
    guessed = (port for port in (*image.ports, *(f"{n}/TCP" for n in probed if n)) if port not in others)
    return list(dict.fromkeys((*declared(spec), *guessed)))


def _is_task(pod: Object, spec: Object) -> bool:
    """Whether a server in its place would hold something up for ever."""
    is_init = any(init["name"] == spec["name"] for init in pod["spec"].get("initContainers", ()))
    return not is_sidecar(spec) if is_init else (controller_of(pod) or {}).get("kind") == "Job"


async def _stand_in(argv: list[str], is_task: bool, process: Process) -> int:
    """Runs the container's command as far as it can, and takes over where that needs the real image's programs."""
    image, env = process.env["MINIK8S_IMAGE"], dict(process.env)
    if argv and which(process.files, env, argv[0]) and (code := await process.execute(argv)) != NOT_FOUND:
        return code
    if not is_task:
        process.env = env
        return await program_named("generic-server")(process)
    await process.write(f"minik8s: {image} is simulated; its program is taken to succeed\n")
    return 0
