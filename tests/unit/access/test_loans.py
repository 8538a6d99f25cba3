"""A loan holds for its time, and only as it was signed."""

import pytest

from minik8s.api.loans import SECONDS, is_in_force, new_loan

KEY = b"the key"
LOAN = new_loan(KEY, 1000)


def test_a_loan_runs_out():
    assert is_in_force(LOAN, KEY, 1000 + SECONDS - 1)
    assert not is_in_force(LOAN, KEY, 1000 + SECONDS)


@pytest.mark.parametrize("loan", ["", ".", "soon.é", f"9{LOAN}", LOAN[:-1], new_loan(b"another key", 1000)])
def test_no_other_text_is_a_loan(loan):
    assert not is_in_force(loan, KEY, 1000)


def test_a_server_without_a_key_accepts_none():
    assert not is_in_force(new_loan(b"", 1000), b"", 1000)
