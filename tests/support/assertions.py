"""Assertions on errors."""

from contextlib import contextmanager

import pytest


@contextmanager
def assert_raises(error_type, *substrings, prefix="", max_length=360):
    """Assert an `error_type` with a short one-line message that has `prefix` and `substrings`."""
    with pytest.raises(error_type) as error_info:
        yield error_info
    message = str(error_info.value)
    assert message.startswith(prefix), message
    assert all(substring in message for substring in substrings), message
    assert len(message) <= max_length, message
    assert "\n" not in message, message


def make_cases(**cases):
    """Return a `pytest.param` for each keyword argument: a tuple of values, with its name as id."""
    return [pytest.param(*values, id=name) for name, values in cases.items()]
