"""Each column type keeps its values exactly, whatever the server's settings."""

import pytest

from harness.loads import counts, load, refused, tsv

# A type, a smaller and a larger value, and how to read the column back in the same spelling.
TYPES = [
    ("TINYINT", "-128", "127", "{}"),
    ("BIGINT", "-9223372036854775808", "9223372036854775807", "{}"),
    ("BIGINT UNSIGNED", "0", "18446744073709551615", "{}"),
    ("BIT(9)", "5", "300", "{} + 0"),
    ("YEAR", "1901", "2155", "{}"),
    ("DECIMAL(65,30)", "-" + "9" * 35 + "." + "9" * 30, "0." + "0" * 29 + "1", "{}"),
    ("FLOAT", "-1.5", "0.1", "{}"),
    ("DOUBLE", "0.30000000000000004", "1e300", "{}"),
    ("VARCHAR(9)", "Z\t'\\", "a👑", "{}"),
    ("TEXT", "", "x" * 60_000, "{}"),
    ("VARBINARY(9)", "\0a", "é", "CONVERT({} USING utf8mb4)"),
    ("ENUM('z', 'it''s', '1')", "1", "it's", "{}"),
    ("DATE", "1000-01-01", "9999-12-31", "{}"),
    ("TIME(3)", "-100:00:00.500", "-09:00:00.000", "{}"),
    ("DATETIME(6)", "2027-01-02 03:04:05.000001", "2027-01-02 03:04:05.100000", "{}"),
    ("TIMESTAMP NULL", "1970-01-01 00:00:01", "2038-01-19 03:14:07", "{}"),
]
NAMES = [f"c{i}" for i in range(len(TYPES))]
SMALL, LARGE = ([entry[side] for entry in TYPES] for side in (1, 2))


def stored(w):
    cells = [
        f"CAST({entry[3].format(name)} AS CHAR)" for name, entry in zip(NAMES, TYPES, strict=True)
    ]
    return [list(row) for row in w.sql(f"SELECT {', '.join(cells)} FROM t ORDER BY k")]


@pytest.mark.parametrize("mode", ["upsert", "update"])
@pytest.mark.parametrize("rule", ["min", "max", "keep"])
def test_a_rule_gives_one_result_in_the_input_and_against_the_table(w, rule, mode):
    columns = ", ".join(f"{name} {entry[0]}" for name, entry in zip(NAMES, TYPES, strict=True))
    w.sql(f"CREATE TABLE t (k INT PRIMARY KEY, {columns}); INSERT INTO t (k) VALUES (3), (4)")
    header = " ".join(["k", *NAMES])
    load(w, "t", tsv(header, [(1, *SMALL), (2, *LARGE)]))
    given = [(1, *LARGE), (2, *SMALL), (3, *SMALL), (3, *LARGE), (4, *LARGE), (4, *SMALL)]
    load(w, "t", tsv(header, given), "--mode", mode, f"--{rule}={','.join(NAMES)}")
    assert stored(w) == {"min": [SMALL] * 4, "max": [LARGE] * 4, "keep": [SMALL, LARGE] * 2}[rule]


def test_sums_are_exact_and_may_pass_through_values_out_of_range(w):
    w.sql("CREATE TABLE t (k INT PRIMARY KEY, i BIGINT, d DECIMAL(50,20), j JSON)")
    most = 2**63 - 1
    given = [(1, most, "0.1", "1"), (1, most, "1" + "0" * 29, "2"), (1, -most, "0.2", '{"a": [1]}')]
    load(w, "t", tsv("k i d j", given), "--add=i,d")
    load(w, "t", tsv("k i d", [(1, -1, "0." + "0" * 19 + "1")]), "--add=i,d")
    [(i, d, j)] = w.sql("SELECT i, CAST(d AS CHAR), j FROM t")
    assert (i, d, j) == (most - 1, "1" + "0" * 29 + ".3" + "0" * 18 + "1", '{"a": [1]}')
    assert "out of range" in refused(w, "t", tsv("k i", [(2, most), (2, 1)]), "--add=i")
    assert "out of range" in refused(w, "t", tsv("k i", [(1, 2)]), "--add=i")


def test_rounding_needs_permission_and_is_the_same_on_every_server(w):
    w.sql("CREATE TABLE t (k INT PRIMARY KEY, d DECIMAL(5,2), at DATETIME)")
    assert "--round" in refused(w, "t", tsv("k d", [(1, "1.0051")]))
    assert "--round" in refused(w, "t", tsv("k at", [(1, "2027-01-02 23:59:59.7")]))
    load(w, "t", tsv("k d at", [(1, "1.0051", "2027-01-02 23:59:59.7")]), "--round")
    assert [str(cell) for cell in w.sql("SELECT d, at FROM t")[0]] == [
        "1.01",
        "2027-01-03 00:00:00",
    ]


def test_the_servers_modes_limits_and_zone_change_nothing(w):
    w.sql(
        "CREATE TABLE t (k VARCHAR(5) PRIMARY KEY, at TIMESTAMP NULL, note MEDIUMTEXT,"
        " narrow VARCHAR(5) CHARACTER SET utf8mb3, id INT AUTO_INCREMENT UNIQUE)"
    )
    text = tsv(
        "k at note narrow",
        [
            *((f"{k}\\", "2027-01-02T00:00:00Z", "n" * 500, "") for k in range(300)),
            ("abcdeX", None, "", ""),
            ("abcdeY", None, "", ""),
            ("crown", None, "", "👑"),
            ("large", None, "n" * 70_000, ""),
        ],
    )
    w.database.set_global(
        sql_mode="ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH",
        time_zone="+09:00",
        max_allowed_packet=65536,
        autocommit=0,
        sql_safe_updates=1,
        sql_select_limit=1,
        max_join_size=10,
        completion_type="CHAIN",
        wait_timeout=1,
    )
    for _ in range(2):
        assert counts(load(w, "t", text, "--rejects=bad.csv")) == (304, 300, 0, 4)
    w.database.recover()
    assert "max_allowed_packet" in (w.folder / "bad.csv").read_text()
    summary = "SELECT COUNT(*), CAST(MAX(at) AS CHAR), MIN(k), MAX(narrow) FROM t"
    assert w.sql(summary) == [(300, "2027-01-02 00:00:00", "0\\", "")]


def test_an_emoji_member_is_refused_with_the_cause(w):
    w.sql("CREATE TABLE t (k INT PRIMARY KEY, e ENUM('👍', 'no') COLLATE utf8mb4_bin)")
    assert "shows emoji" in refused(w, "t", tsv("k e", [(1, "👍")]))


def test_wkt_is_refused_with_a_way_that_works(w):
    w.sql(
        "CREATE TABLE t (k INT PRIMARY KEY, g POINT, wkt TEXT,"
        " place POINT AS (ST_GeomFromText(wkt)) STORED)"
    )
    assert "ST_GeomFromText" in refused(w, "t", tsv("k g", [(1, "POINT(1 2)")]))
    load(w, "t", tsv("k g wkt", [(1, None, "POINT(1 2)")]))
    assert w.value("SELECT ST_AsText(place) FROM t") == "POINT(1 2)"
