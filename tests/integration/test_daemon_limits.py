"""Each limit at its boundary, with its error and its counter; and clients that misbehave."""

import random
import resource
import socket
import struct
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from harness import wait_until
from harness.wire import Status, Verb, field, frame, hello, request


def names(prefix, count):
    return [f"{prefix}{number}" for number in range(count)]


def test_max_frame(w):
    w.configure("[daemon]\nmax_frame = 32K")
    wire = w.wire()
    largest = frame(field(2, Verb.STATUS) + field(9, b"x" * (32768 - 6)))
    assert len(largest) == 4 + 32768
    assert wire.ask(largest).status == Status.OK
    assert "32769 bytes is over the limit of 32768" in wire.ask(struct.pack(">I", 32769)).message
    assert wire.has_closed()

    keys = "".join(f"{number:45}\n" for number in range(2000))
    assert w.dimid("resolve", "platform", stdin=keys).lines[-1] == "2000"
    assert w.wire().figure("over_max_frame") == 1


def test_max_keys(w):
    w.configure("[daemon]\nmax_keys = 3")
    wire = w.wire()
    assert wire.resolve("a", "b", "c") == [1, 2, 3]
    assert "over the limit of 3" in wire.ask(request(Verb.RESOLVE, "abcd")).message
    assert w.dimid("resolve", "platform", stdin="\n".join("abcdefg")).lines == list("1234567")
    assert wire.figure("over_max_keys") == 1


def test_max_connections(w):
    w.configure("[daemon]\nmax_connections = 2")
    first, second = w.wire(), w.wire()
    with w.wire(greet=False) as third:
        reply = third.ask(hello(w.token))
    assert (reply.status, reply.message) == (Status.RETRY, "too many clients: max_connections is 2")
    assert first.figure("over_max_connections") == 1
    second.close()
    assert w.dimid("resolve", "platform", "a").lines == ["1"]

    wait_until(lambda: first.figure("connections") == 1)
    crowd = [w.wire(greet=False) for _ in range(1 + 128 + 1)]
    assert crowd[-1].has_closed()
    assert first.figure("connections") == 2 + 128


def test_max_misses(w):
    w.configure("[daemon]\nmax_keys = 4\nmax_misses = 5")
    first, second, third = w.wire(), w.wire(), w.wire()
    third.resolve("old")
    with w.database.frozen():
        first.sendall(request(Verb.RESOLVE, "abcd"))
        second.sendall(request(Verb.RESOLVE, ["e", "old"]))
        wait_until(lambda: third.figure("waiting_keys") == 5)
        reply = third.ask(request(Verb.RESOLVE, "f"))
        assert (reply.status, third.figure("over_max_misses")) == (Status.RETRY, 1)
        assert "max_misses is 5" in reply.message
        assert third.resolve("old") == [1]
    assert sorted(first.reply().ids + second.reply().ids) == [1, 2, 3, 4, 5, 6]


def test_a_greedy_client_fills_only_its_share_of_the_queue(w):
    w.configure("[daemon]\nmax_keys = 100\nmax_misses = 300")
    greedy, modest = w.wire(), w.wire()
    with w.database.frozen():
        greedy.sendall(b"".join(request(Verb.RESOLVE, names(f"{n}-", 100)) for n in range(20)))
        wait_until(lambda: modest.figure("waiting_keys"))
        modest.sendall(request(Verb.RESOLVE, ["mine"]))
        assert modest.figure("waiting_keys") == 101
    assert modest.reply().ids == [101]
    assert [greedy.reply().status for _ in range(20)] == [Status.OK] * 20


def test_a_few_keys_do_not_wait_for_the_whole_of_a_large_request(w):
    large, small = w.wire(), w.wire()
    with w.database.frozen():
        large.sendall(request(Verb.RESOLVE, names("k", 10_000)))
        wait_until(lambda: small.figure("waiting_keys"))
        small.sendall(request(Verb.RESOLVE, ["mine"]))
        assert small.figure("waiting_keys") == 10_001
    assert small.reply().ids[0] < max(large.reply().ids)


def test_max_unread(w):
    w.configure("[daemon]\nmax_unread = 64K")
    deaf, other = w.wire(), w.wire()
    deaf.sendall(frame(field(2, Verb.STATUS)) * 16_000)
    wait_until(lambda: other.figure("over_max_unread"))
    assert 64 * 1024 <= other.figure("buffer_bytes") < 512 * 1024
    assert other.resolve("a") == [1]

    deaf.sendall(request(Verb.RESOLVE, ["a"], tag=7))
    with deaf.makefile("rb") as replies:
        bodies = [replies.read(struct.unpack(">I", replies.read(4))[0]) for _ in range(16_001)]
    assert bodies[-1].startswith(field(1, 7))


def test_max_buffers(w):
    w.configure("[daemon]\nmax_frame = 64K\nmax_buffers = 256K")
    other = w.wire()

    def hoard(size):
        wire, before = w.wire(), other.figure("buffer_bytes")
        wire.sendall(struct.pack(">I", 65536) + b"x" * size)
        wait_until(lambda: other.figure("buffer_bytes") != before)
        return wire

    largest = hoard(60_000)
    for _ in range(6):
        hoard(30_000)
    assert other.figure("over_max_buffers") == 0
    hoard(30_000)
    assert largest.has_closed()
    assert other.figure("over_max_buffers") == 1
    assert other.figure("buffer_bytes") <= 256 * 1024


def test_idle_timeout(w):
    w.configure("[daemon]\nidle_timeout = 500ms")
    quiet, stuck, busy = w.wire(), w.wire(), w.wire()
    stuck.sendall(request(Verb.RESOLVE, ["a"])[:-1])
    w.wire().sendall(frame(field(2, Verb.STATUS)) * 16_000)
    wait_until(lambda: busy.figure("over_idle_timeout") == 3)
    for wire in (quiet, stuck):
        assert wire.reply().message == "closed after idle_timeout"
        assert wire.has_closed()
    assert busy.resolve("a") == [1]


def test_miss_timeout(w):
    w.configure("[daemon]\nmiss_timeout = 500ms")
    wire = w.wire()
    wire.resolve("old")
    with w.database.frozen():
        wire.sendall(request(Verb.RESOLVE, ["new"], tag=2))
        assert wire.ask(request(Verb.RESOLVE, ["old"], tag=3)).tag == 3
        reply = wire.reply()
        assert (reply.tag, reply.status) == (2, Status.RETRY)
        assert "miss_timeout" in reply.message
        assert wire.figure("over_miss_timeout") == 1
    assert w.dimid("resolve", "platform", "new").lines == ["2"]


def test_bad_frames_end_their_own_connection_alone(w):
    good = w.wire()
    for greet, data, cause in [
        (False, request(Verb.RESOLVE, ["a"]), "expected a HELLO"),
        (False, hello(w.token, version=2), "version 1"),
        (False, hello(""), "wrong token"),
        (False, b"GET / HTTP/1.1\r\n\r\n", "over the limit of 2048"),
        (True, frame(b"\xff\xff\xff"), "does not hold a request"),
        (True, frame(field(2, 1) + field(4, b"ab") + field(5, b"\x03")), "does not hold a request"),
    ]:
        with w.wire(greet=greet) as wire:
            assert cause in wire.ask(data).message
            assert wire.has_closed()
    assert (good.figure("denied"), good.figure("bad_frames")) == (3, 2)
    assert good.ask(request(99)).message == "unknown verb 99"
    assert "unknown dimension" in good.ask(request(Verb.RESOLVE, "a", "nope")).message

    draw = random.Random(1)
    for _ in range(200):
        data = bytearray(request(draw.choice([Verb.LOOKUP, Verb.LOOKUP_ID]), names("k", 5)))
        data[draw.randrange(6, len(data))] = draw.randrange(256)
        with w.wire() as wire, suppress(ConnectionError):
            wire.sendall(data[: draw.choice([len(data), draw.randrange(len(data))])])
    for byte in request(Verb.RESOLVE, ["a"]):
        good.sendall(bytes([byte]))
    assert good.reply().ids == [1]
    wait_until(lambda: good.figure("connections") == 1 and not good.figure("waiting_keys"))


def resident_kib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])


def test_5000_connections_take_little_memory(w):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # AddressSanitizer would otherwise keep what is freed.
    options = f"{w.environment['ASAN_OPTIONS']}:quarantine_size_mb=1"
    daemon = w.add_daemon(env={"ASAN_OPTIONS": options})
    w.wire(daemon).resolve("a")
    before = resident_kib(daemon.pid)
    wires = [w.wire(daemon) for _ in range(5000)]
    for wire in wires:
        wire.sendall(request(Verb.RESOLVE, ["a"]))
    assert all(wire.reply().ids == [1] for wire in wires)
    assert wires[0].figure("connections") == 5001
    assert resident_kib(daemon.pid) - before < 5000 * 8


def test_a_scraper_that_sends_and_never_reads_is_cut_off(w):
    port = w.free_port()
    wire = w.wire(w.add_daemon(f"metrics_address = 127.0.0.1:{port}"))
    requests = b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n" * 1_000_000
    with socket.create_connection(("127.0.0.1", port)) as scraper, pytest.raises(ConnectionError):
        scraper.sendall(requests)
    assert wire.resolve("a") == [1]


def test_only_the_newest_scrapers_stay_connected(w):
    port = w.free_port()
    daemon = w.add_daemon(f"metrics_address = 127.0.0.1:{port}")
    with ExitStack() as stack:
        scrapers = [
            stack.enter_context(socket.create_connection(("127.0.0.1", port), 5))
            for _ in range(200)
        ]
        assert all(scraper.recv(1) == b"" for scraper in scrapers[:-16])
        for scraper in scrapers[-16:]:
            scraper.sendall(b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n")
            assert scraper.recv(12) == b"HTTP/1.1 200"
        wait_until(lambda: len(list(Path(f"/proc/{daemon.pid}/fd").iterdir())) < 64)


def test_the_last_descriptors_are_kept_for_mysql(w):
    daemon = w.add_daemon(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    first = w.wire(daemon)
    crowd = [w.wire(daemon, greet=False) for _ in range(80)]
    wait_until(lambda: first.figure("out_of_descriptors"))
    assert first.resolve("new") == [1]
    for wire in crowd[:-1]:
        wire.close()
    assert crowd[-1].ask(hello(w.token)).status == Status.OK


def test_accepting_resumes_when_descriptors_come_back(w):
    first = w.wire()
    first.resolve("a")
    limits = resource.prlimit(w.daemon.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(w.daemon.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    late = w.wire(greet=False)
    wait_until(lambda: first.figure("out_of_descriptors"))
    assert first.resolve("a") == [1]
    resource.prlimit(w.daemon.pid, resource.RLIMIT_NOFILE, limits)
    assert late.ask(hello(w.token)).status == Status.OK
    assert "out of file descriptors" in w.daemon.log
