"""A key that costs something says so the first time that it is pressed, and acts the second."""

from collections.abc import Callable


class SecondPress:
    def __init__(self, show_notice: Callable[[str], None]) -> None:
        self._show_notice = show_notice
        self._warned_key = ""

    def confirms(self, key: str, warning: str) -> bool:
        """Has this key given its warning already? If not, it does so now."""
        if self._warned_key == key:
            return True
        self._warned_key = key
        self._show_notice(f"Press {key} again to {warning}")
        return False

    def forget(self) -> None:
        self._warned_key = ""
