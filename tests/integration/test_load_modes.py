"""Modes, merge rules and keys."""

import random
from collections import Counter

import pytest

from harness import Database, Warehouse
from harness.loads import counts, load, refused, tsv

PLAIN = "CREATE TABLE t (k INT PRIMARY KEY, v INT, other INT DEFAULT 9)"


def rows(w, columns="*"):
    return w.sql(f"SELECT {columns} FROM t ORDER BY 1")


def test_upsert_inserts_new_keys_and_leaves_unmentioned_columns_alone(w):
    w.sql(f"{PLAIN}; INSERT INTO t VALUES (1, 1, 5)")
    summary = load(w, "t", tsv("K v", [(2, 20), (1, 10), (2, 21)]))
    assert counts(summary) == (3, 2, 1, 0)
    assert rows(w) == [(1, 10, 5), (2, 21, 9)]


@pytest.mark.parametrize("mode", ["upsert", "update"])
def test_every_rule_but_replace_passes_over_null_on_either_side(w, mode):
    w.sql(
        "CREATE TABLE t (k INT PRIMARY KEY, r INT, a INT, p INT, lo INT, hi INT);"
        "INSERT INTO t VALUES (1, 3, 3, 3, 3, 3), (2, NULL, NULL, NULL, NULL, NULL),"
        " (3, 3, 3, 3, 3, 3)"
    )
    given = [(1, *[None] * 5), (2, *[4] * 5), (3, *[2] * 5), (3, *[7] * 5), (3, *[None] * 5)]
    rules = ["--add=a", "--keep=p", "--min=lo", "--max=hi"]
    load(w, "t", tsv("k r a p lo hi", given), "--mode", mode, *rules)
    assert rows(w) == [(1, None, 3, 3, 3, 3), (2, 4, 4, 4, 4, 4), (3, None, 12, 3, 2, 7)]


def test_update_to_the_value_already_there_is_not_missing(w):
    w.sql(f"{PLAIN}; INSERT INTO t VALUES (1, 1, 5)")
    assert counts(load(w, "t", tsv("k v", [(1, 1)]), "--mode=update")) == (1, 1, 0, 0)


def test_update_of_a_missing_key_names_its_line_and_changes_nothing(w):
    w.sql(f"{PLAIN}; INSERT INTO t VALUES (1, 1, 5)")
    message = refused(w, "t", tsv("k v", [(1, 2), (7, 2)]), "--mode=update")
    assert "in.tsv:3: no stored row has this key" in message
    assert rows(w) == [(1, 1, 5)]


@pytest.mark.parametrize("index", ["", ", KEY (city)", ", KEY (k, city)"])
def test_update_on_any_columns_changes_every_match(w, index):
    w.sql(
        f"CREATE TABLE t (k INT PRIMARY KEY, city VARCHAR(9), n INT{index});"
        "INSERT INTO t VALUES (1, 'a', 1), (2, 'a', 2), (3, 'b', 3), (4, NULL, 4)"
    )
    text = tsv("city n", [("a", 10), ("c", 5), ("a", 100)])
    summary = load(w, "t", text, "--mode=update", "--key=city", "--add=n", "--rejects=bad.csv")
    assert counts(summary) == (3, 1, 1, 1)
    assert rows(w, "k, n") == [(1, 111), (2, 112), (3, 3), (4, 4)]


def test_update_without_an_index_reads_the_table_once(w):
    w.sql("CREATE TABLE t (k TEXT, v INT)")
    load(w, "t", tsv("k v", ((f"key{i}", 0) for i in range(3000))), "--mode=insert")
    scanned = "SHOW GLOBAL STATUS LIKE 'Handler_read_rnd_next'"
    before = int(w.sql(scanned)[0][1])
    load(w, "t", tsv("k v", ((f"key{i}", 1) for i in range(3000))), "--mode=update", "--key=k")
    assert int(w.sql(scanned)[0][1]) - before < 30_000
    assert w.value("SELECT SUM(v) FROM t") == 3000


def test_insert_appends_to_a_table_without_a_key_in_the_order_given(w):
    w.sql("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v INT)")
    assert "--mode insert" in refused(w, "t", tsv("v", [(3,)]), code=64)
    load(w, "t", tsv("v", [(3,), (1,), (3,)]), "--mode=insert")
    assert [v for _, v in rows(w)] == [3, 1, 3]


def test_insert_combines_repeats_only_under_a_rule(w):
    w.sql(PLAIN)
    text = tsv("k v", [(1, 1), (1, 2)])
    assert "in.tsv:3: duplicate key" in refused(w, "t", text, "--mode=insert")
    load(w, "t", text, "--mode=insert", "--add=v")
    assert rows(w, "k, v") == [(1, 3)]


def test_a_collision_on_a_second_unique_key_never_overwrites_that_row(w):
    w.sql(
        "CREATE TABLE t (k INT PRIMARY KEY, mail VARCHAR(9) UNIQUE, v INT);"
        "INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2)"
    )
    text = tsv("k mail v", [(3, "a", 30), (2, "a", 20), (4, "d", 40), (1, "a", 10)])
    assert counts(load(w, "t", text, "--rejects=bad.csv")) == (4, 2, 0, 2)
    assert rows(w) == [(1, "a", 10), (2, "b", 2), (4, "d", 40)]


def test_reruns_burn_no_auto_increment_ids(w):
    w.sql("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, k INT UNIQUE, v INT)")
    for v in range(3):
        load(w, "t", tsv("k v", [(k, v) for k in range(7)]))
    load(w, "t", tsv("k v", [(k, 5) for k in range(8)]))
    assert w.sql("SELECT MAX(id), SUM(v) FROM t") == [(8, 40)]


def test_a_required_column_may_be_left_out_for_rows_that_exist(w):
    w.sql(
        "CREATE TABLE t (k INT PRIMARY KEY, v INT, must INT NOT NULL);"
        "INSERT INTO t VALUES (1, 1, 5)"
    )
    assert "must" in refused(w, "t", tsv("k v", [(1, 2), (2, 2)]))
    load(w, "t", tsv("k v", [(1, 2)]))
    assert rows(w) == [(1, 2, 5)]


def test_constraints_judge_the_merged_row_and_not_the_input(w):
    w.sql(
        "CREATE TABLE t (k INT PRIMARY KEY, n INT NOT NULL, CHECK (n >= 0));"
        "INSERT INTO t VALUES (2, 10), (3, 10), (4, 10)"
    )
    text = tsv("k n", [(1, 1), (2, -3), (3, None), (4, -11), (5, -1), (6, None)])
    assert counts(load(w, "t", text, "--add=n", "--rejects=bad.csv")) == (6, 3, 0, 3)
    assert rows(w) == [(1, 1), (2, 7), (3, 10), (4, 10)]


@pytest.mark.parametrize(
    "collation", ["utf8mb4_general_ci", "utf8mb4_unicode_ci", "latin1_swedish_ci"]
)
@pytest.mark.parametrize("extra", ["", ", id INT AUTO_INCREMENT UNIQUE"])
def test_rows_combine_where_the_tables_collation_takes_their_keys_for_equal(w, collation, extra):
    w.sql(f"CREATE TABLE t (k VARCHAR(9) COLLATE {collation} PRIMARY KEY, v INT, n INT{extra})")
    text = tsv("k v n", [("é", 1, 1), ("e ", 2, 1), ("E", 3, 1), ("f", 4, 1)])
    assert counts(load(w, "t", text, "--add=n")) == (4, 2, 2, 0)
    assert rows(w, "k, v, n") == [("é", 3, 3), ("f", 4, 1)]


def test_random_keys_combine_exactly_as_each_collation_would_have_it(w):
    chance = random.Random(5)
    pieces = ["e", "E", "é", "c", "h", "ch", "CH", "ss", "ß", " ", "-", "_", "~", "\x7f", "\u00a0"]
    keys = ["k" + "".join(chance.choices(pieces, k=chance.randint(0, 3))) for _ in range(600)]
    newest = "uca1400" if w.database.is_mariadb else "0900"
    names = ["general_ci", "unicode_ci", "unicode_520_ci", "czech_ci"]
    names += [f"{newest}_{levels}" for levels in ("ai_ci", "as_ci", "as_cs")]
    names += ["uca1400_ai_cs", "uca1400_nopad_as_cs"] if w.database.is_mariadb else []
    collations = [f"utf8mb4_{name}" for name in names]
    collations += ["utf8mb3_general_ci", "utf8mb3_unicode_ci", "latin1_swedish_ci"]
    for collation in collations:
        w.sql(
            f"DROP TABLE IF EXISTS t, model; CREATE TABLE t (k VARCHAR(9) COLLATE {collation}"
            " PRIMARY KEY, n INT); CREATE TABLE model LIKE t"
        )
        values = ", ".join(["(%s, 1)"] * len(keys))
        w.sql(f"INSERT INTO model VALUES {values} ON DUPLICATE KEY UPDATE n = n + 1", *keys)
        expected = w.sql("SELECT * FROM model ORDER BY 1")
        summary = load(w, "t", tsv("k n", [(key, 1) for key in keys]), "--add=n", "--id", collation)
        assert (rows(w), counts(summary)[1]) == (expected, len(expected)), collation


def test_keys_of_bytes_stay_apart_and_intact_whatever_zeros_they_hold(w):
    chance = random.Random(6)
    w.sql("CREATE TABLE t (a VARBINARY(9), i INT, b VARBINARY(9), n INT, PRIMARY KEY (a, i, b))")

    def part():
        return bytes(chance.choices(b"\0\0\1a", k=chance.randint(0, 3)))

    keys = [(part(), chance.randint(0, 1), part()) for _ in range(1000)]
    text = tsv("a i b n", [(a.hex(), i, b.hex(), 1) for a, i, b in keys])
    summary = load(w, "t", text, "--add=n", "--binary=hex")
    assert sorted(rows(w)) == sorted((*key, count) for key, count in Counter(keys).items())
    assert counts(summary)[1] == len(set(keys))


def test_a_key_that_the_character_set_lacks_is_not_taken_for_a_question_mark(w):
    w.sql("CREATE TABLE t (k VARCHAR(9) CHARACTER SET latin1 PRIMARY KEY, n INT)")
    load(w, "t", tsv("k n", [("?", 1), ("中", 10)]), "--add=n", "--rejects=bad.csv")
    assert rows(w) == [("?", 1)]


def test_two_filled_unique_keys_need_a_choice(w):
    w.sql("CREATE TABLE t (a INT UNIQUE, b INT UNIQUE); INSERT INTO t VALUES (1, 1)")
    assert "choose with --key" in refused(w, "t", tsv("a b", [(1, 2)]), code=64)
    load(w, "t", tsv("a b", [(2, 1)]), "--key=b")
    assert rows(w) == [(2, 1)]


@pytest.mark.parametrize("mode", ["upsert", "update"])
def test_a_table_that_is_all_key(w, mode):
    w.sql("CREATE TABLE t (a INT, b INT, PRIMARY KEY (b, a)); INSERT INTO t VALUES (1, 2)")
    assert counts(load(w, "t", tsv("a b", [(1, 2), (1, 2)]), "--mode", mode)) == (2, 1, 1, 0)
    assert rows(w) == [(1, 2)]


def test_names_stay_names_in_sql(w):
    w.sql("CREATE TABLE `a``%s;` (`key` INT PRIMARY KEY, `v``$s%I` TEXT)")
    for mode in ("upsert", "update"):
        load(w, "a`%s;", tsv("key v`$s%I", [(1, "'); --" + mode)]), "--mode", mode)
    assert w.sql("SELECT * FROM `a``%s;`") == [(1, "'); --update")]


@pytest.mark.parametrize(
    ("column", "value"), [("DOUBLE AS (n / d) STORED", 0.2), ("INT UNSIGNED AS (d - n) STORED", 8)]
)
def test_a_generated_column_is_judged_on_the_merged_row(w, column, value):
    w.sql(
        f"CREATE TABLE t (k INT PRIMARY KEY, n INT, d INT DEFAULT 0, g {column});"
        "INSERT INTO t (k, n, d) VALUES (1, 1, 10)"
    )
    summary = load(w, "t", tsv("k n", [(1, 1), (2, 1)]), "--add=n", "--rejects=bad.csv")
    assert counts(summary) == (2, 1, 0, 1)
    assert rows(w) == [(1, 2, 10, value)]


@pytest.mark.parametrize("has_grant", [True, False])
def test_an_insert_trigger_leaves_rows_that_exist_alone(w, has_grant):
    if not has_grant:
        w.sql(f"REVOKE TRIGGER ON {w.name}.* FROM {w.name}")
    w.sql(
        f"{PLAIN}; INSERT INTO t VALUES (1, 10, 9);"
        "CREATE TRIGGER bonus BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.v + 100"
    )
    load(w, "t", tsv("k v", [(1, 1), (2, 2)]), "--add=v")
    assert rows(w, "k, v") == [(1, 11), (2, 102)]


@pytest.mark.parametrize("scope", ["*.*", "{}.*", "{}.t"])
def test_with_the_trigger_grant_a_plain_upsert_needs_no_temporary_table(w, scope):
    w.sql(
        f"{PLAIN}; REVOKE TRIGGER, CREATE TEMPORARY TABLES ON {w.name}.* FROM {w.name};"
        f"GRANT TRIGGER ON {scope.format(w.name)} TO {w.name}"
    )
    load(w, "t", tsv("k v", [(1, 1)]))
    assert rows(w, "k, v") == [(1, 1)]


def test_an_update_loses_no_term_to_another_spelling_of_its_key(w):
    spellings = {"VARCHAR(9) COLLATE utf8mb4_unicode_ci": ["a", "a\u00a0", "A\u3000 "]}
    if w.database.is_mariadb:
        uuid = "123e4567-e89b-12d3-a456-426655440000"
        spellings["UUID"] = [uuid, uuid.upper(), uuid.replace("-", "")]
        spellings["INET6"] = ["::1", "0::1", "::0001"]
    for declared, keys in spellings.items():
        w.sql(f"DROP TABLE IF EXISTS t; CREATE TABLE t (k {declared} PRIMARY KEY, n INT)")
        w.sql("INSERT INTO t VALUES (%s, 0)", keys[0])
        text = tsv("k n", [(key, 1) for key in [*keys, "other"]])
        summary = load(w, "t", text, "--mode=update", "--add=n", "--rejects=bad.csv")
        assert counts(summary) == (4, 1, 2, 1)
        assert rows(w) == [(keys[0], 3)]


def test_a_key_on_a_prefix_is_named_as_the_obstacle(w):
    w.sql("CREATE TABLE t (k TEXT, PRIMARY KEY (k(9)))")
    assert "key PRIMARY of t is on a prefix" in refused(w, "t", tsv("k", [("a",)]), code=64)


def test_a_server_that_logs_statements_takes_loads(tmp_path, request):
    server = Database(tmp_path / "server", "--set=log_bin=log", "--set=binlog_format=STATEMENT")
    request.addfinalizer(server.kill)
    w = Warehouse(server, tmp_path / "warehouse")
    request.addfinalizer(w.close)
    w.dimid("init")
    w.sql(PLAIN)
    for mode in ("upsert", "update"):
        load(w, "t", tsv("k v", [(k, 1) for k in range(3)]), "--add=v", "--mode", mode)
    assert rows(w, "v") == [(2,)] * 3


def test_an_upsert_on_a_long_unique_key_scans_the_table_once(w):
    length = 2000 if w.database.is_mariadb else 700  # only MariaDB takes it, as a hash
    w.sql(f"CREATE TABLE t (id SERIAL PRIMARY KEY, k VARCHAR({length}) UNIQUE, n INT)")
    load(w, "t", tsv("k n", [(k, 1) for k in range(300)]), "--mode=insert")

    def rows_read():
        status = w.sql("SHOW GLOBAL STATUS LIKE 'Handler_read%'")
        return sum(int(count) for _, count in status)

    before = rows_read()
    load(w, "t", tsv("k n", [(k, 1) for k in range(200, 400)]), "--add=n")
    assert rows_read() - before < 20_000
    assert w.sql("SELECT n, COUNT(*) FROM t GROUP BY n ORDER BY n") == [(1, 300), (2, 100)]


def test_a_table_with_columns_for_system_versioning_keeps_its_key(w):
    if not w.database.is_mariadb:
        return  # MySQL has no such tables
    w.sql(
        "CREATE TABLE t (k INT PRIMARY KEY, v INT, since TIMESTAMP(6) AS ROW START,"
        " till TIMESTAMP(6) AS ROW END, PERIOD FOR SYSTEM_TIME (since, till))"
        " WITH SYSTEM VERSIONING; INSERT INTO t (k, v) VALUES (1, 1), (2, 2);"
        "DELETE FROM t WHERE k = 2"
    )
    load(w, "t", tsv("k v", [(1, 10), (2, 20)]), "--add=v")
    load(w, "t", tsv("k v", [(1, 100)]), "--add=v", "--mode=update")
    assert rows(w, "k, v") == [(1, 111), (2, 20)]
    history = w.sql("SELECT v FROM t FOR SYSTEM_TIME ALL WHERE k = 1 ORDER BY v")
    assert history == [(1,), (11,), (111,)]
