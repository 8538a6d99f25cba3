"""The protocol of `minik8s ssh`: JSON messages on a WebSocket to the kubelet's admin channel.

The client begins with `script` and `terminal`. Then each message has a `type`. From the node:

    output     bytes for descriptor `fd`
    read       a process wants input, which the client sends as `input`
    prompt     the shell wants a line. `answer`s ask it to `complete` (it sends `choices`) or give the `line`
    run        a process asks for one of the user's programs. `answer`s `fetch` (it sends `files`) and `store` files,
               carry `output`, and end with a `code`
    abandoned  whoever asked has died
    exit       the end, with its `code`

The client may send `interrupt` at any time.
"""

PROTOCOL = "v1.shell.minik8s"


def path_of(node: str) -> str:
    return f"/admin/nodes/{node}/shell"


def packed(data: bytes) -> str:
    """Bytes as JSON can carry them."""
    return data.decode("latin-1")


def unpacked(text: str) -> bytes:
    return text.encode("latin-1")
