"""Gives each runner of a marathon their place and a line for the results."""

import sys
import zlib

RUNNERS = 5000
RIGHT_CHECKSUM = 0x0c2e32a9
# Python itself ends with 1 after an exception.
WRONG_ANSWER = 3


def make_times() -> list[int]:
    """Stands in for the finishing line: the same times, in seconds, in every run."""
    return [7500 + (number**2 * 2654435761 >> 7) % 14000 for number in range(RUNNERS)]


def format_time(seconds: int) -> str:
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}"


def find_places(times: list[int]) -> list[int]:
    """Runners with the same time share a place."""
    places = []
    for time in times:
        places.append(sorted(times).index(time) + 1)
    return places


def main() -> int:
    times = make_times()
    lines = [f"{place}. {format_time(time)}" for place, time in zip(find_places(times), times)]
    checksum = zlib.crc32("\n".join(lines).encode())

    print(f"checksum {checksum:08x}: {'right' if checksum == RIGHT_CHECKSUM else 'WRONG'}")
    return 0 if checksum == RIGHT_CHECKSUM else WRONG_ANSWER


if __name__ == "__main__":
    sys.exit(main())
