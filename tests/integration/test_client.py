"""The library: threads, failover, its cache, and what it offers to other programs."""

import random
import subprocess

import pytest

from harness import BIN, BUILD, wait_until
from harness.certificates import Authority
from harness.shell import Shell
from harness.wire import Status, Verb, request


def reaching(w, *daemons):
    return w.config_with(f"[daemon]\naddress = {', '.join(d.address for d in daemons)}")


def stored_ids(w):
    return dict(w.sql("SELECT platform_name, id FROM dimension_platform"))


@pytest.mark.threads
def test_64_clients_on_two_daemons_agree_though_one_is_killed(w):
    doomed, survivor = w.daemon, w.add_daemon()
    configs = reaching(w, doomed, survivor), reaching(w, survivor, doomed)
    shells = [Shell(w, configs[number % 2]) for number in range(64)]
    draw = random.Random(1)
    handed_out = set()
    for turn in range(6):
        asked = [[f"k{n + 200 * turn}" for n in draw.sample(range(400), 50)] for _ in shells]
        for number, (shell, keys) in enumerate(zip(shells, asked, strict=True)):
            shell.send("batch", "platform", *keys)
            if (turn, number) == (3, 40):
                doomed.kill()
        for shell, keys in zip(shells, asked, strict=True):
            handed_out |= set(zip(keys, map(int, shell.receive().split()), strict=True))
    for shell in shells:
        shell.process.stdin.close()
    for shell in shells:
        shell.process.finish()

    stored = stored_ids(w)
    assert handed_out == set(stored.items())
    doomed.start()
    assert w.wire().resolve(*stored) == list(stored.values())


@pytest.mark.threads
@pytest.mark.parametrize(("batch", "turns"), [(1, 100), (200, 10)])
def test_two_daemons_that_race_on_new_keys_use_one_id_for_each(w, batch, turns):
    wires = [w.wire(), w.wire(w.add_daemon())]
    for turn in range(turns):
        ids = list(range(turn * batch + 1, (turn + 1) * batch + 1))
        for wire in wires:
            wire.sendall(request(Verb.RESOLVE, map(str, ids)))
        assert [wire.reply().ids for wire in wires] == [ids, ids]


@pytest.mark.threads
@pytest.mark.parametrize("cache", ["0", "1M"])
def test_threads_that_share_a_client_get_their_own_answers(w, cache):
    wire = w.wire()
    with Shell(w) as shell:
        shell("set", "cache", cache)
        shell.send("swarm", 16, 200)
        wait_until(lambda: wire.figure("created"))
        wire.ask(request(Verb.FLUSH))
        ids = list(map(int, shell.receive().split()))
    stored = stored_ids(w) | dict(w.sql("SELECT browser_name, id FROM dimension_browser"))
    assert ids == [stored[f"k{number}"] for number in range(200)]


@pytest.mark.threads
def test_one_threads_miss_holds_up_no_other_threads_hit(w):
    wire = w.wire()
    with Shell(w) as shell:
        shell("set", "cache", "0")
        assert shell("resolve", "platform", "old") == "1"
        with w.database.frozen():
            shell("start", "new")
            wait_until(lambda: wire.figure("waiting_keys"))
            assert shell("resolve", "platform", "old") == "1"
            assert wire.figure("over_miss_timeout") == 0
        assert shell("join") == "2"


def test_the_cache_answers_repeats_until_a_flush(w):
    wire = w.wire()
    with Shell(w) as shell:
        assert shell("batch", "platform", "a", "b") == "1 2"
        assert shell("batch", "platform", "b", "c", "x" * 99, "a") == "bad 2 2 3 0 1"
        assert (wire.figure("hits"), wire.figure("misses")) == (0, 4)
        assert shell("keys", "platform", 3, 9, 1) == "1 a 3 c"

        w.sql("UPDATE dimension_platform SET id = id + 10")
        wire.ask(request(Verb.FLUSH))
        assert shell("resolve", "platform", "a") == "11"
        assert shell("batch", "platform", "b", "c") == "12 13"


def test_a_flush_voids_an_answer_that_is_under_way(w):
    waiting, other = w.wire(), w.wire()
    waiting.resolve("old")
    with w.database.frozen():
        waiting.sendall(request(Verb.RESOLVE, ["old", "new"]))
        wait_until(lambda: other.figure("waiting_keys"))
        other.sendall(request(Verb.FLUSH))
        reply = waiting.reply()
    assert (reply.status, reply.ids) == (Status.RETRY, [])


@pytest.mark.parametrize("secure", [False, True])
def test_a_client_outlives_its_daemon_without_sigpipe(w, secure):
    w.configure("[daemon]\n" + (Authority(w.folder).daemon_keys() if secure else ""))
    _ = w.daemon
    with Shell(w) as shell:
        assert shell("resolve", "platform", "a") == "1"
        w.daemon.kill()
        shell("set", "timeout", "0")
        # Long enough for several writes, of which the first draws the reset.
        failure = shell("batch", "platform", *(f"{n:16000}" for n in range(60)))
        assert failure.startswith(f"error {Status.RETRY} dimidd at {w.address}")
        shell("set", "timeout", "60s")
        shell.send("resolve", "platform", "b")
        w.daemon.start()
        assert shell.receive() == "2"


def test_a_lost_reply_from_either_server_is_retried_to_the_same_id(w):
    database, config = w.database_proxy()
    w.configure(config.read_text())
    daemon, config = w.daemon_proxy()
    cuts = database.cut(b"INSERT INTO", "before_reply"), daemon.cut(b"second", "before_reply")
    assert w.dimid("resolve", "platform", "first", config=config).lines == ["1"]
    assert w.dimid("resolve", "platform", "second", config=config).lines == ["2"]
    assert [cut.hits for cut in cuts] == [1, 1]


def test_a_daemon_that_stops_answering_times_out(w):
    proxy, config = w.daemon_proxy()
    proxy.stall()
    result = w.dimid("resolve", "platform", "a", "--timeout", "0", config=config, check=75)
    assert "no answer in time" in result.stderr


def test_failover_never_mixes_the_ids_of_two_warehouses(w, new_warehouse):
    other = new_warehouse()
    other.token_file.write_text(w.token)
    other.dimid("init")
    with Shell(w, reaching(w, w.daemon, other.daemon)) as shell:
        assert shell("resolve", "platform", "a") == "1"
        w.daemon.kill()
        assert "but earlier ids came from" in shell("resolve", "platform", "b")
    assert stored_ids(other) == {}


def test_the_example_runs(w):
    _ = w.daemon
    result = w.launch(BIN / "example_resolve").finish()
    assert result.lines == ["week: 1", "browsers: 1 0 2"]
    assert result.stderr.startswith("key 1: browser_name:")


def test_the_shared_library_exports_its_headers_and_nothing_else(request):
    def words(*command):
        return subprocess.check_output([*command, BUILD / "lib/libdimid.so"], text=True).split()

    exported = {w.split("@")[0] for w in words("nm", "-Dj", "--defined-only")} - {"DIMID_0"}
    declared = {
        line.split("(")[0].split()[-1].lstrip("*")
        for header in request.config.rootpath.glob("include/dimid/*.h")
        for line in header.read_text().splitlines()
        if line.startswith("DIMID_API")
    }
    assert exported == declared
    assert "[libdimid.so.0]" in words("readelf", "-d")
