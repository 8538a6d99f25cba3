"""A loan of the admin's rights to the kubelet, for what root does on a node: etcdctl and `kubeadm token`.

A loan is a deadline, signed with the key that signs tokens. So the admin can make one while the API server is down,
and the kubelet, which lacks that key, can neither make nor extend one.
"""

import hmac
import re

HEADER = "minik8s-loan"
"""How it reaches the kubelet."""
PARAMETER = "loan"
"""How the kubelet shows it to the API server, in the query."""
SECONDS = 300


def new_loan(key: bytes, now: float) -> str:
    return _signed(key, str(int(now) + SECONDS))


def is_in_force(loan: str, key: bytes, now: float) -> bool:
    is_signed = bool(key) and loan.isascii() and hmac.compare_digest(loan, _signed(key, loan.partition(".")[0]))
    return is_signed and seems_in_force(loan, now)


def seems_in_force(loan: str, now: float) -> bool:
    """As far as one can tell without the key."""
    deadline = re.match(r"[0-9]{1,12}(?=\.)", loan)
    return deadline is not None and now < int(deadline[0])


def _signed(key: bytes, deadline: str) -> str:
    return f"{deadline}.{hmac.digest(key, f'loan until {deadline}'.encode(), 'sha256').hex()}"
