"""The writer, through the shared library."""

from harness import BIN


def test_the_example_feeds_two_tables_once(w):
    _ = w.daemon
    assert w.launch(BIN / "example_write").finish().stdout == "wrote 5 rows\n"
    assert "was loaded before" in w.launch(BIN / "example_write").finish().stdout
    assert w.sql("SELECT active_users FROM stats_user ORDER BY 1") == [(2,), (13,)]
    assert w.sql("SELECT active_users FROM stats_device_browser ORDER BY 1") == [(2,), (4,), (9,)]
    assert w.value("SELECT target FROM dimid_loads") == "stats_device_browser,stats_user"


def test_only_a_clean_commit_writes(w):
    w.sql(
        "CREATE TABLE a (k INT PRIMARY KEY, v INT);"
        "CREATE TABLE positive (k INT PRIMARY KEY, v INT, CHECK (v > 0))"
    )
    w.launch(BIN / "writer_checks").finish()
    assert w.sql("SELECT * FROM a") == []
    assert w.sql("SELECT * FROM positive") == [(8, 8)]


def test_the_fingerprint_of_a_load_is_the_one_that_ledgers_hold(w):
    """A rerun after an upgrade must still recognise its earlier self."""
    w.sql("CREATE TABLE t (k INT PRIMARY KEY, n BIGINT, x DOUBLE, s TEXT, d DECIMAL(5,2))")
    text = "k\tn\tx\ts\td\n1\t-300\t0.5\té\t1.5\n70000\t\\N\t\\N\t\t0\n"
    summary = w.dimid("load", "t", "--add=n", "--json", stdin=text).json()
    assert summary["id"] == "auto/a5c406c4eab14da049525495cbbbbb20"
