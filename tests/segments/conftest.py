from math import inf
from unittest.mock import patch

import pytest

from docindex.segments import kernels


@pytest.fixture(scope="module", params=[inf, -1], ids=["uncompiled", "compiled"])
def either_way(request):
    """Runs a test with every kernel as Python, which checks its indices, and again as machine code."""
    with patch.object(kernels, "UNCOMPILED_STEPS", request.param):
        yield
