"""The small turns of phrase that notes, errors and answers share."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def quoted(text: str, room: int = 60) -> str:
    line = cut(" ".join(text.split()), room)
    return f'"{line}"'


def listed(items: Iterable[object], most: int = 4) -> str:
    names = [str(item) for item in items]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def numbered(noun: str, numbers: Sequence[int]) -> str:
    """Such as "line 3", "lines 1 to 4" or "lines 2, 7 and 9"."""
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{noun}s {numbers[0]} to {numbers[-1]}"
    return f"{noun}{'s' * (len(numbers) > 1)} {listed(numbers)}"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def cut(text: str, room: int) -> str:
    """The ellipsis counts towards the room."""
    return text if len(text) <= room else f"{text[: room - 1]}…"


def duration(minutes: int) -> str:
    return counted(minutes, "minute") if minutes < 120 else counted(minutes // 60, "hour")
