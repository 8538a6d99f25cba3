"""Controllers of credentials and permissions."""

from ..base import ManagedLoop
from .aggregation import ClusterRoleAggregation
from .bootstrap import BootstrapSigner, TokenCleaner
from .csr_approver import CsrApprover
from .csr_cleaner import CsrCleaner
from .csr_signer import CsrSigner
from .root_ca import RootCaPublisher
from .token_secrets import TokenController

CONTROLLERS: tuple[type[ManagedLoop], ...] = (
    RootCaPublisher,
    ClusterRoleAggregation,
    TokenController,
    CsrApprover,
    CsrSigner,
    CsrCleaner,
    BootstrapSigner,
    TokenCleaner,
)
