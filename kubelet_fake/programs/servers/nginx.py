"""nginx's command line, start-up and signals."""

import contextlib
import errno
from functools import partial

from ...network.http import Request, Response
from ...network.interface import ANY
from ...network.listening import Listeners, until_stopped
from ...network.resolver import resolve
from ...network.urls import parse_url
from ...system.cpu import PER_BYTE
from ...system.errors import failure
from ...system.files import WRITE, Files
from ...system.process import SIGHUP, SIGQUIT, SIGTERM, Process
from ...system.streams import Stream
from ..command import Command, command, encoded
from .directives import ConfigurationError, Reader, failed_call, parse
from .nginx_configuration import Configuration, Listener, configuration_of
from .nginx_requests import Site, Visit, error_line, members_of, version_of
from .web import open_log

MASTER = "nginx: master process"
MEMORY = 3 * 1024 * 1024
_SIGNALS = {"stop": SIGTERM, "quit": SIGQUIT, "reload": SIGHUP, "reopen": 0}


@command("c= e= g= p= s= q t T v V", most=0)
async def nginx(run: Command) -> int:
    process, path = run.process, run.get("c", "/etc/nginx/nginx.conf")
    if run.last("v", "V"):
        await process.write(f"nginx version: {version_of(process)}\n", 2)
        return 0
    master = Master(process, path, run.get("g"))
    try:
        site = await master.load()
        if run.last("t", "T"):
            for name, content in site.sources if "T" in run else ():
                await run.write(encoded(f"# configuration file {name}:\n") + content + b"\n")
            await process.fail(f"the configuration file {path} syntax is ok")
            return await process.fail(f"configuration file {path} test is successful", 0)
        if "s" in run:
            return await _signal_master(process, run.get("s"))
        if site.configuration.main.get("daemon") == ("off",):
            return await master.serve(site)
        process.fork(lambda child: Master(child, path, run.get("g")).serve(site))
        return 0
    except ConfigurationError as error:
        await master.report(error)
        return await process.fail(f"configuration file {path} test failed") if run.last("t", "T") else 1


async def _signal_master(process: Process, name: str) -> int:
    if name not in _SIGNALS:
        return await process.fail(f'invalid option: "-s {name}"')
    masters = [other for other in process.namespace.processes.values() if other.argv[0] == MASTER]
    if not masters:
        return await process.fail('[error] open() "/run/nginx.pid" failed (2: No such file or directory)')
    await process.write(error_line(process, "notice", "signal process started"), 2)
    masters[0].signal(_SIGNALS[name])
    return 0


class Master:
    __slots__ = ("_global", "_listeners", "_path", "_process", "_site")

    def __init__(self, process: Process, path: str, global_directives: str) -> None:
        self._process, self._path, self._global = process, path, global_directives

    async def load(self) -> Site:
        process = self._process
        reader = Reader(process.files, self._path.rpartition("/")[0])
        try:
            configuration = configuration_of(parse("command line", encoded(self._global)) + reader.read(self._path))
        finally:
            await process.work(reader.size * PER_BYTE)
        _check_files(process.files, configuration)
        addresses = await _look_up_upstreams(process, configuration)
        return Site(configuration, reader.sources, _open_logs(process, configuration), addresses)

    async def serve(self, site: Site) -> int:
        process = self._process
        process.argv.insert(0, MASTER)
        process.handlers[SIGHUP] = self._reload
        process.use_memory(MEMORY)
        self._listeners = Listeners(process)
        try:
            self._adopt(site)
        except ConfigurationError as error:
            await self.report(error)
            return 1
        with contextlib.suppress(OSError):
            process.files.write(_pid_file(site.configuration), b"%d\n" % process.pid)
        if process.pid == 1:
            await process.write("/docker-entrypoint.sh: Configuration complete; ready for start up\n")
            await process.write(self._notices(version_of(process), "start worker processes"), 2)
        return await until_stopped(process)

    async def report(self, error: ConfigurationError) -> None:
        await self._process.write(error_line(self._process, "emerg", str(error)) + f"nginx: [emerg] {error}\n", 2)

    def _notices(self, *messages: str) -> str:
        missed = (("warn", f"minik8s does not simulate {what}") for what in self._site.configuration.missed)
        return "".join(error_line(self._process, *entry) for entry in (*missed, *(("notice", m) for m in messages)))

    def _adopt(self, site: Site) -> None:
        self._site, wanted = site, site.configuration.servers
        self._listeners.stop_listening()
        for listener in wanted:
            if listener.host == ANY or (ANY, listener.port) not in wanted:
                respond, tls = partial(self._respond, site, listener), site.configuration.tls.get(listener)
                try:
                    self._listeners.listen_http(listener.port, respond, listener.host, tls)
                except OSError as error:
                    number = 98 if error.errno == errno.EADDRINUSE else 99
                    where = f"{listener.host}:{listener.port}"
                    raise ConfigurationError(f"bind() to {where} failed ({number}: {error.strerror})") from None

    def _switch_to(self, site: Site) -> None:
        """If one of its ports is taken, the old configuration stays."""
        old = self._site
        try:
            self._adopt(site)
        except ConfigurationError:
            self._adopt(old)
            raise

    async def _respond(self, site: Site, listener: Listener, request: Request) -> Response:
        return await Visit(self._process, site, listener, request).respond()

    def _reload(self) -> None:
        async def reload(_: Process) -> int:
            try:
                self._switch_to(await self.load())
                await self._process.write(self._notices("signal 1 (SIGHUP) received, reconfiguring"), 2)
            except ConfigurationError as error:
                await self.report(error)
            return 0

        self._process.fork(reload, ["nginx: worker process"])


def _pid_file(configuration: Configuration) -> str:
    return configuration.main.get("pid", "/run/nginx.pid")[0]


def _check_files(files: Files, configuration: Configuration) -> None:
    """nginx writes to two places as it starts, which is why it fails without root or on a read-only root."""
    temporary = configuration.everywhere.get("client_body_temp_path")
    folder = temporary[0].arguments[0] if temporary else "/var/cache/nginx/client_temp"
    for call, path in (("mkdir", folder), ("open", _pid_file(configuration))):
        try:
            place = files.locate(path, peek=True)
            if place.inode is None and place.parent and (place.read_only or not files.user.may(WRITE, place.parent)):
                raise failure(errno.EROFS if place.read_only else errno.EACCES)
        except OSError as error:
            raise failed_call(call, path, error) from None
    for name, what in (("ssl_certificate", "certificate"), ("ssl_certificate_key", "certificate key")):
        for path in (path for entry in configuration.everywhere.get(name, ()) for path in entry.arguments[:1]):
            if not files.find(path if path.startswith("/") else f"/etc/nginx/{path}", peek=True):
                raise ConfigurationError(
                    f'cannot load {what} "{path}": BIO_new_file() failed (No such file or directory)'
                )


def _open_logs(process: Process, configuration: Configuration) -> dict[str, Stream]:
    named = configuration.everywhere
    paths = {entry.arguments[0] for name in ("access_log", "error_log") for entry in named.get(name, ())}
    if "access_log" not in named and process.files.find("/var/log/nginx", peek=True):
        paths.add("/var/log/nginx/access.log")
    logs = {}
    for path in (paths | {"stderr"}) - {"off"}:
        try:
            logs[path] = open_log(process, path)
        except OSError as error:
            raise failed_call("open", path, error) from None
    return logs


async def _look_up_upstreams(process: Process, configuration: Configuration) -> dict[str, list[str]]:
    addresses = {}
    for directive in configuration.everywhere.get("proxy_pass", ()):
        host = destination = directive.arguments[0]
        if "$" not in destination:
            try:
                for member in members_of(configuration, parse_url(destination)):
                    await process.work()
                    host = member.host
                    addresses[host] = await resolve(process, host)
            except OSError:
                raise ConfigurationError(f'host not found in upstream "{host}"', directive.place) from None
    return addresses
