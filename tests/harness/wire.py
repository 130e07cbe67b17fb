"""The daemon's protocol by hand, after docs/protocol.md, for what the library would never send."""

import enum
import socket
import struct
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from harness.process import PATIENCE

Verb = enum.IntEnum("Verb", "HELLO RESOLVE LOOKUP PEEK LOOKUP_ID LIST STATUS FLUSH", start=0)
Status = enum.IntEnum("Status", "OK USAGE BAD_DATA NOT_FOUND RETRY DENIED", start=0)


def _varint(number: int) -> bytes:
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _fields(data: bytes) -> dict[int, list[Any]]:
    found: dict[int, list[Any]] = defaultdict(list)
    at = 0
    while at < len(data):
        key, at = _read_varint(data, at)
        size, at = (8, at) if key & 7 == 1 else _read_varint(data, at)
        found[key >> 3].append(data[at : at + size] if key & 7 else size)
        at += size if key & 7 else 0
    return found


def frame(body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + body


def request(
    verb: int, keys: Iterable[str | bytes] = (), dimension: str = "platform", tag: int = 1
) -> bytes:
    raw = [key.encode() if isinstance(key, str) else key for key in keys]
    sizes = b"".join(_varint(len(key)) for key in raw)
    values: list[int | bytes] = [tag, verb, dimension.encode(), b"".join(raw), sizes]
    return frame(b"".join(field(number, value) for number, value in enumerate(values, 1)))


def hello(token: str, version: int = 1) -> bytes:
    return frame(field(1, 1) + field(8, version) + field(9, token.encode()))


@dataclass
class Reply:
    tag: int
    status: int
    message: str
    epoch: bytes
    ids: list[int]
    refusals: dict[int, str]
    figures: dict[str, int]


def _reply(body: bytes) -> Reply:
    found = _fields(body)
    packed, at, ids = b"".join(found[5]), 0, []
    while at < len(packed):
        number, at = _read_varint(packed, at)
        ids.append(number)
    return Reply(
        tag=sum(found[1]),
        status=sum(found[2]),
        message=b"".join(found[3]).decode(),
        epoch=b"".join(found[4]),
        ids=ids,
        refusals={sum(each[1]): each[2][0].decode() for each in map(_fields, found[6])},
        figures={each[1][0].decode(): sum(each[2]) for each in map(_fields, found[10])},
    )


class Wire(socket.socket):
    """A connection to a daemon on loopback, which greets it if there is a token."""

    def __init__(self, port: int, token: str | None = None) -> None:
        super().__init__()
        self.settimeout(PATIENCE)
        self.connect(("127.0.0.1", port))
        if token is not None:
            greeting = self.ask(hello(token))
            assert greeting.status == Status.OK, greeting.message

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self.recv(size - len(data))):
                raise ConnectionError("the daemon hung up")
            data += more
        return data

    def reply(self) -> Reply:
        return _reply(self._read(struct.unpack(">I", self._read(4))[0]))

    def ask(self, data: bytes) -> Reply:
        self.sendall(data)
        return self.reply()

    def resolve(self, *keys: str | bytes, dimension: str = "platform") -> list[int]:
        reply = self.ask(request(Verb.RESOLVE, keys, dimension))
        assert reply.status == Status.OK, reply.message
        return reply.ids

    def figure(self, name: str) -> int:
        return self.ask(request(Verb.STATUS)).figures[name]

    def has_closed(self) -> bool:
        """Waits for more input, and says whether the end came instead."""
        try:
            return self.recv(1) == b""
        except ConnectionResetError:
            return True
