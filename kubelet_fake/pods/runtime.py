"""What all pods of one kubelet process share."""

from dataclasses import dataclass, field

from minik8s.runtime.context import Context

from ..images.catalogue import Catalogue
from ..network.fabric import Network
from ..system.cpu import Cores
from ..volumes.storage import Storage
from .addresses import Addresses
from .environment import ServiceVariables


@dataclass
class Runtime:
    context: Context
    network: Network
    catalogue: Catalogue
    storage: Storage
    addresses: Addresses = field(default_factory=Addresses)
    cores: Cores = field(default_factory=Cores)

    def __post_init__(self) -> None:
        self.clock = self.context.clock
        self.service_variables = ServiceVariables(self.network.cluster.services)
