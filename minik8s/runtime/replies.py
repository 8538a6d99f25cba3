"""Replies for the routes that FastAPI serves."""

import orjson
from starlette.responses import Response


def json_reply(value: object, media_type: str = "application/json", code: int = 200) -> Response:
    """Spares FastAPI's own encoding, which walks the whole value in Python."""
    return Response(orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE), code, media_type=media_type)
