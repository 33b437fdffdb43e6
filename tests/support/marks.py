import pytest


def slow(*cases):
    """Marks some of a test's parameters as slow. A case with several values is a tuple."""
    return [pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow)
            for case in cases]
