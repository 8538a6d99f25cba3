"""Commands that use the network."""

PROGRAMS = {
    "curl": "curl",
    "dns": "nslookup dig host getent",
    "interfaces": "ip ifconfig netstat ss",
    "netcat": "nc telnet",
    "ping": "ping",
    "wget": "wget",
}
