"""How a plugin says no."""

from minik8s.api.errors import ApiError, forbidden

from .chain import Attempt


def refusal(attempt: Attempt, why: str) -> ApiError:
    """Before validation, an object with a generated name has only its prefix."""
    metadata = attempt.obj["metadata"]
    return forbidden(attempt.call.resource, metadata.get("name") or metadata.get("generateName", "Unknown"), why)
