"""What the daemon does only after some seconds."""

import signal

from harness import wait_until
from harness.shell import Shell
from harness.wire import Verb, request


def test_a_daemon_that_freezes_while_it_creates_holds_up_nobody_for_long(w):
    w.configure("[daemon]\nmiss_timeout = 2s")
    frozen, other = w.daemon, w.add_daemon()
    config = w.config_with(f"[daemon]\naddress = {frozen.address}, {other.address}")
    blocker = w.connect().cursor()
    blocker.execute("BEGIN; SELECT * FROM dimension_platform FOR UPDATE")
    inserts = "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'INSERT%'"
    with Shell(w, config) as shell:
        shell.send("resolve", "platform", "a")
        wait_until(lambda: w.sql(inserts))
        frozen.signal(signal.SIGSTOP)
        blocker.execute("ROLLBACK")
        assert shell.receive() == "1"
        assert shell("resolve", "platform", "b") == "2"


def test_a_widened_column_is_followed_without_a_reload(w):
    wire, long_key = w.wire(), request(Verb.RESOLVE, ["x" * 60])
    assert "too long" in wire.ask(long_key).refusals[0]
    w.sql("ALTER TABLE dimension_platform MODIFY platform_name VARCHAR(60) NOT NULL")
    wait_until(lambda: wire.ask(long_key).ids == [1])


def test_a_table_that_is_gone_fails_alone_until_it_is_back(w):
    wire = w.wire()
    wire.resolve("a")
    w.sql("RENAME TABLE dimension_platform TO aside")
    wait_until(lambda: not wire.figure("healthy"))
    assert "there is no table dimension_platform" in w.dimid("status", check=75).stderr
    assert wire.resolve("a\0b", dimension="browser") == [1]
    waiting = w.spawn("resolve", "platform", "a")
    w.sql("RENAME TABLE aside TO dimension_platform")
    assert waiting.finish().lines == ["1"]
    assert wire.figure("healthy")


def test_a_frozen_database_makes_it_unhealthy_and_a_silent_newcomer_is_sent_away(w):
    wire, silent = w.wire(), w.wire(greet=False)
    with w.database.frozen():
        wait_until(lambda: not wire.figure("healthy"))
        assert "MySQL does not answer" in w.dimid("status", check=75).stderr
    wait_until(lambda: wire.figure("healthy"))
    assert "idle_timeout" in silent.reply().message
