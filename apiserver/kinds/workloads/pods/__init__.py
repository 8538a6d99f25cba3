"""Pod, with its subresources."""

from . import defaults as defaults  # importing them declares them
