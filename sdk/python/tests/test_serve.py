import pytest

import starload


def test_a_forgotten_decorator_is_named():
    with pytest.raises(TypeError, match=r"@starload\.source"):
        starload.serve(lambda settings, request: [])
