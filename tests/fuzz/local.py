"""The API server without its sockets: many times faster to ask, and a crash comes out as its exception."""

import json
from urllib.parse import urlencode

from minik8s.api.errors import ApiError
from minik8s.api.resources import SERVICE_ACCOUNTS
from minik8s.apiserver.auth.user import API_SERVER
from minik8s.apiserver.http.bodies import JSON
from minik8s.apiserver.http.request import parse_request
from minik8s.apiserver.http.verbs import perform, resolve

# Mistakes of the client's that the real server, too, answers with a 500.
_AS_UPSTREAM = (
    "failed to create typed patch object",
    "does not contain declared merge key",
    "resourceVersion should not be set",
    "strconv.ParseUint",
)


class LocalServer:
    def __init__(self, registry):
        self.registry = registry
        self.create(SERVICE_ACCOUNTS, {"metadata": {"name": "default"}})

    def send(self, method, path, body=b"", content_type=JSON, accept=JSON, **query):
        """The code and the body of the answer, which must be a success or a refusal."""
        headers = [(b"content-type", content_type.encode()), (b"accept", accept.encode()), (b"user-agent", b"kubectl")]
        request = parse_request(
            {"method": method, "path": path, "headers": headers, "query_string": urlencode(query).encode()}
        )
        request.user, request.body = API_SERVER, body if isinstance(body, bytes) else json.dumps(body).encode()
        try:
            reply = perform(request, resolve(request, self.registry))
        except ApiError as error:
            if error.code >= 500 and not any(words in error.message for words in _AS_UPSTREAM):
                raise
            return error.code, error.status()
        return reply.code, json.loads(reply.body)

    def create(self, resource, obj):
        header = {"apiVersion": resource.api_version, "kind": resource.kind}
        code, reply = self.send("POST", resource.path("default"), header | obj)
        assert code == 201, reply
        return reply
