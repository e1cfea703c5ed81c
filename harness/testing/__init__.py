"""The contract suite, which every built-in plugin passes. `harness check` runs it, or pytest:

@pytest.mark.parametrize("check", harness.testing.checks("my-plugin"), ids=str)
def test_the_contract(check):
    check()
"""

from .subject import Fault
from .suite import Check, checks

__all__ = ["Check", "Fault", "checks"]
