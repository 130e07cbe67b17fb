import os
import signal
import stat

import pymysql
import pytest

from harness import BIN


@pytest.fixture
def sandbox(empty_warehouse):
    """Runs dimid-sandbox on a folder whose path has a space, and is too long for a socket."""
    w = empty_warehouse
    folder = w.folder / ("a sandbox" + "x" * 100)

    def run(command, *args, check=True):
        return w.launch(BIN / "dimid-sandbox", command, folder, *args).finish(check)

    run.folder = folder
    yield run
    run("stop", check=False)


def test_ids_survive_restarts_of_either_server(sandbox, empty_warehouse):
    def resolve(name):
        config = sandbox.folder / "dimid.conf"
        return empty_warehouse.dimid("resolve", "platform", name, config=config, daemon=False).lines

    assert sandbox("start").stdout.startswith("export DIMID_CONFIG=")
    assert resolve("website") == ["1"]

    sandbox("stop", "daemon")
    assert "daemon    stopped" in sandbox("status", check=1).stdout
    assert sandbox("sql", "SELECT platform_name FROM dimension_platform").lines[1:] == ["website"]

    sandbox("restart")
    sandbox("status")
    assert [resolve("ios"), resolve("website")] == [["2"], ["1"]]


def test_no_account_lets_anybody_in_without_the_password(database):
    assert stat.S_IMODE(database.folder.stat().st_mode) == 0o700
    for user in ["root", "mysql", "dimid", "anybody"]:
        # For an unknown user MySQL plays a login method chosen by chance, even one that is off.
        with pytest.raises(pymysql.OperationalError, match=r"denied|Plugin .* is not loaded"):
            pymysql.connect(host=database.host, port=database.port, user=user)


def test_a_folder_with_other_files_is_left_alone(sandbox):
    (sandbox.folder / "data").mkdir(parents=True)
    assert "holds other files" in sandbox("start", check=64).stderr
    assert os.listdir(sandbox.folder) == ["data"]


def test_a_failed_start_still_points_away_from_the_hosts_warehouse(sandbox):
    failed = sandbox("start", "--mysqld", "missing", check=64)
    assert failed.stdout.startswith("export DIMID_CONFIG=")


def test_a_stale_process_id_gets_no_signal(sandbox, empty_warehouse):
    stranger = empty_warehouse.launch("sleep", "60")
    (sandbox.folder / "data").mkdir(parents=True)
    (sandbox.folder / "server.cnf").touch()
    (sandbox.folder / "database.pid").write_text(f"{stranger.pid}\n")
    sandbox("stop")
    stranger.kill()
    assert stranger.wait() == -signal.SIGKILL
