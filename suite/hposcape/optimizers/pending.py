"""What an optimizer remembers about the configurations that it has asked for and not been told."""

from typing import Generic, TypeVar

from hposcape.scenarios.space import Configuration
from hposcape.scenarios.support import InputError

Note = TypeVar("Note")


class Pending(Generic[Note]):
    """A note for each pending configuration. Equal configurations are told apart by identity."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Configuration, Note]] = {}

    def add(self, configuration: Configuration, note: Note) -> Configuration:
        """Keep a note, and return the configuration."""
        self._entries[id(configuration)] = configuration, note
        return configuration

    def pop(self, configuration: Configuration) -> Note:
        """Remove and return the note for this configuration, or for an equal one."""
        if id(configuration) in self._entries:
            return self._entries.pop(id(configuration))[1]
        for key, (asked, _) in self._entries.items():
            if asked == configuration:
                return self._entries.pop(key)[1]
        raise InputError(f"tell() got {configuration!r}, which is not a pending result of ask().")
