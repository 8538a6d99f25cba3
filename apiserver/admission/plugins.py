"""The admission plugins, in the order in which they run."""

from .chain import Plugin
from .namespace_lifecycle import NamespaceLifecycle

PLUGINS: tuple[type[Plugin], ...] = (NamespaceLifecycle,)
