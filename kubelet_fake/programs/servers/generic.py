"""Programs that do next to nothing: the sandbox's, and the stand-in for an image that minik8s does not know."""

from ...network.http import Request, Response, Tls, text
from ...network.interface import Connection
from ...network.listening import Listeners, until_stopped
from ...system.process import Process


async def pause(process: Process) -> int:
    return await until_stopped(process)


async def generic_server(process: Process) -> int:
    """Answers any request on the ports in MINIK8S_PORTS, such as `80/TCP,53/UDP`."""

    async def respond(request: Request) -> Response:
        await process.write(f'{request.peer} "{request.line}" 200\n')
        return text(f"Hello from {process.namespace.hostname}, a server that minik8s simulates\n")

    async def echo(connection: Connection) -> None:
        await connection.stream.write(await connection.stream.read())

    ports = dict.fromkeys(filter(None, process.env.get("MINIK8S_PORTS", "").split(",")))
    listening = f"it answers any request on {', '.join(ports)}" if ports else "it declares no ports, so it only waits"
    await process.write(f"minik8s: this container is simulated; {listening}\n")
    listeners = Listeners(process)
    for entry in ports:
        number, _, protocol = entry.partition("/")
        try:
            if protocol in ("", "TCP"):
                listeners.listen_http(int(number), respond, tls=Tls(optional=True))
            else:
                listeners.listen(int(number), echo, protocol=protocol)
        except ValueError:
            return await process.fail(f'MINIK8S_PORTS: "{entry}" is not a port')
        except OSError as error:
            return await process.fail(f"listen on {entry}: {error.strerror}")
    return await until_stopped(process)
