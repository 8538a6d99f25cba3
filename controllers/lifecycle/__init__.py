"""Controllers that set up and clean up: namespaces and garbage collection."""

from ..base import ManagedLoop
from .garbage_collector import GarbageCollector
from .namespace import NamespaceController
from .serviceaccount import ServiceAccountController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (ServiceAccountController, NamespaceController, GarbageCollector)
