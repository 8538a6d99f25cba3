"""Decides whether a user may do what they ask."""

from ..http.request import Request
from ..registry.call import Call
from ..registry.registry import Registry


def authorize_request(request: Request, registry: Registry) -> None:
    """Whoever holds a certificate from the cluster's authority may do anything."""


def authorize_call(call: Call, verb: str) -> None:
    """The same for a further verb that a request turns out to need."""
