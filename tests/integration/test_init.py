import stat

import pytest


def test_creates_the_schema_and_a_private_token(w):
    tables = {name for (name,) in w.sql("SHOW TABLES")}
    assert tables >= {"dimension_date", "stats_user", "app_first_seen", "dimid_loads"}
    assert len(w.value("SELECT warehouse_id FROM dimid_warehouse")) == 32
    assert len(w.token_file.read_text()) > 32
    assert stat.S_IMODE(w.token_file.stat().st_mode) == 0o600


def test_repeating_changes_nothing(w):
    before = w.sql("SELECT * FROM dimid_warehouse"), w.token_file.read_text()
    assert w.dimid("init", "--json").json()["changed"] is False
    assert (w.sql("SELECT * FROM dimid_warehouse"), w.token_file.read_text()) == before


def test_no_library_is_taken_from_the_current_folder(w):
    w.write("libz.so.1", "a data file")
    assert w.dimid("init", "--json").json()["changed"] is False


def test_concurrent_runs_create_one_warehouse(empty_warehouse):
    w = empty_warehouse
    runs = [w.spawn("init", "--json") for _ in range(6)]
    assert sum(run.finish().json()["changed"] for run in runs) == 1
    assert w.value("SELECT COUNT(*) FROM dimid_warehouse") == 1


def test_finishes_an_interrupted_run(empty_warehouse):
    w = empty_warehouse
    proxy, config = w.database_proxy()
    proxy.cut(b"EXISTS dimid_loads")
    w.dimid("init", config=config, check=75)
    w.dimid("init")
    assert w.value("SELECT schema_version FROM dimid_warehouse") >= 1


def test_refuses_a_newer_schema(w):
    w.sql("CREATE TABLE t (k INT PRIMARY KEY); UPDATE dimid_warehouse SET schema_version = 999")
    assert "schema version 999" in w.dimid("init", check=64).stderr
    assert "schema version 999" in w.launch("dimidd").finish(64).stderr
    load = w.dimid("load", "t", stdin="k\n1\n", daemon=False, check=64)
    assert "schema version 999" in load.stderr
    assert w.sql("SELECT * FROM t") == []


@pytest.mark.parametrize("parts", [1, 16])
def test_a_declared_dimension_gets_a_byte_exact_table(w, parts):
    key = ", ".join(f"part{n}" for n in range(parts))
    w.configure(f"[dimension os]\nkey = {key}")
    w.dimid("init")
    insert = f"INSERT IGNORE INTO dimension_os ({key}) VALUES ({', '.join(['%s'] * parts)})"
    for text in ["bar", "bar ", "Bar", "bar"]:
        w.sql(insert, *[text] * parts)
    assert w.value("SELECT COUNT(*) FROM dimension_os") == 3


def test_a_built_in_dimension_can_have_another_key(empty_warehouse):
    w = empty_warehouse
    w.configure("[dimension platform]\nkey = platform_name, platform_version")
    w.dimid("init")
    columns = [row[0] for row in w.sql("SHOW COLUMNS FROM dimension_platform")]
    assert columns == ["id", "platform_name", "platform_version"]
