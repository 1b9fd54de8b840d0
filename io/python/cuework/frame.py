"""A frame."""

import ctypes
from typing import Any

from .records import ITEMS, FrameInfo, Lists, Span


class Frame(Lists):
    """What a host must change to show the present. Each list is an array of records, which `numpy.asarray` takes."""

    def __init__(self, lists: dict[str, bytes]) -> None:
        self.info = FrameInfo.from_buffer_copy(lists["info"])
        self._lists = lists

    def __getattr__(self, name: str) -> Any:
        # Most lists of most frames are never looked at.
        if name not in ITEMS:
            raise AttributeError(f"a frame has no `{name}`")
        item: Any = ITEMS[name]
        data = self._lists.get(name, b"")
        vars(self)[name] = records = (item * (len(data) // ctypes.sizeof(item))).from_buffer_copy(data)
        return records

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *ITEMS]

    def words(self, span: Span) -> str:
        """The text of a choice's `verb`, `label` or `message`."""
        return self._lists.get("text", b"")[span.first : span.first + span.count].decode()
