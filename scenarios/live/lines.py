"""The lines of a pipe or a growing file, in batches of all that are waiting."""

import codecs
import io
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from queue import Queue
from threading import Thread

from engines.errors import InputError

CHUNK, MOST_WAITING = 1 << 16, 128  # A batch holds up to 8 MB; then the writer has to wait.
LONGEST_LINE = 1 << 22
POLL = 0.02  # Seconds between looks at a file that has stopped growing.


def chunks_of(descriptor: int, size: int | None = None) -> Iterator[bytes]:
    """What arrives until the end, or only the next `size` bytes."""
    while chunk := os.read(descriptor, CHUNK if size is None else min(size, CHUNK)):
        size = size and size - len(chunk)
        yield chunk


def growing(path: Path, descriptor: int) -> Iterator[bytes]:
    """All that is ever added to a file, or to one that takes its place. A named pipe ends."""
    yield from chunks_of(descriptor)
    while stat.S_ISREG((opened := os.fstat(descriptor)).st_mode):
        time.sleep(POLL)
        replaced = path.exists() and not os.path.samestat(opened, path.stat())
        yield from chunks_of(descriptor)
        if replaced:
            os.close(descriptor)
            descriptor = os.open(path, os.O_RDONLY)
        elif os.fstat(descriptor).st_size < os.lseek(descriptor, 0, os.SEEK_CUR):
            os.lseek(descriptor, 0, os.SEEK_SET)


def in_batches(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Whatever has arrived since the last time. A thread reads ahead, as a pipe holds little."""
    waiting: Queue[bytes | OSError] = Queue(MOST_WAITING)

    def read() -> None:
        try:
            for chunk in chunks:
                waiting.put(chunk)
            waiting.put(b"")
        except OSError as error:
            waiting.put(error)

    Thread(target=read, daemon=True).start()
    while True:
        taken = [waiting.get(), *(waiting.get() for _ in range(waiting.qsize()))]
        yield b"".join(chunk for chunk in taken if isinstance(chunk, bytes))
        if isinstance(taken[-1], OSError):
            raise taken[-1]
        if not taken[-1]:
            return


class Lines:
    """Cuts bytes into whole lines. What is not text in this encoding becomes U+FFFD."""

    def __init__(self, encoding: str) -> None:
        try:
            decoder = codecs.getincrementaldecoder(encoding)("replace")
        except LookupError:
            raise InputError(f"Unknown encoding {encoding!r}.") from None
        self._decoder, self.unfinished = io.IncrementalNewlineDecoder(decoder, True), ""

    def cut(self, content: bytes, final: bool = False) -> list[str]:
        text = self.unfinished + self._decoder.decode(content, final).replace("\ufeff", "")
        *lines, rest = text.split("\n")
        self.unfinished = rest[: LONGEST_LINE + 1]
        return [*lines, rest] if final else lines
