"""The state that pickle and copy store for a `Box`, or for a subclass with extra attributes.

This is a stored format. The state is a list: the value of each dataclass field, followed by a
(name, value) pair for each other attribute. For `Box` itself, it is the four coordinates.
"""

from dataclasses import fields
from types import MemberDescriptorType
from typing import Any


def get_state(box: Any) -> list[Any]:
    """Return the attributes of `box`, except `area`, which is derived from the coordinates."""
    field_names = [field.name for field in fields(box)]
    slot_names = [
        name
        for base in type(box).__mro__
        for name, member in vars(base).items()
        if isinstance(member, MemberDescriptorType) and hasattr(box, name)
    ]
    return [getattr(box, name) for name in field_names] + [
        (name, getattr(box, name))
        for name in (*slot_names, *getattr(box, "__dict__", ()))
        if name not in (*field_names, "area")
    ]


def set_state(box: Any, state: list[Any]) -> None:
    """Assign `state`, the result of `get_state`, to the frozen `box`."""
    field_names = [field.name for field in fields(box)]
    for name, value in (*zip(field_names, state, strict=False), *state[len(field_names) :]):
        object.__setattr__(box, name, value)
