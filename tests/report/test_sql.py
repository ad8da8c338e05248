"""SQL over a capture's tables, against the same query on an ordinary database that holds their rows."""

import signal
import sqlite3
import statistics
import subprocess

from support.harness import EXAMPLE, SQTTLUA, CommandTest

QUERIES = [
    "SELECT opcode, sum(stall), count(*), avg(duration) FROM instructions GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM instructions WHERE time > 2000.5 AND time <= 9000 AND se = 1 AND class <> 'wait'",
    "SELECT count(*) FROM instructions WHERE line IN (11, 13) OR opcode = 's_barrier'",
    "SELECT count(*) FROM instructions WHERE loop IS NULL AND line = '3'",
    "SELECT count(*) FROM waves WHERE latency IS NOT NULL AND kernel LIKE 'TILED%' AND kernel > 's'",
    "SELECT count(*) FROM instructions WHERE class = 'MATRIX' COLLATE NOCASE",
    "SELECT w.wave, sum(i.idle) FROM waves w LEFT JOIN instructions i USING (wave_id) GROUP BY 1 ORDER BY 1",
    "SELECT w.wave, count(i.line) FROM instructions i RIGHT JOIN waves w USING (wave_id) GROUP BY 1 ORDER BY 1",
    "SELECT count(*) FROM code a JOIN code b ON a.line = b.line + 1 OR a.opcode = b.opcode",
    "SELECT s.name, count(*) FROM scopes s JOIN instructions i ON i.wave_id = s.wave_id"
    " AND i.time BETWEEN s.start AND s.start + s.cycles - 1 GROUP BY 1 ORDER BY 1",
    "WITH steps AS (SELECT time - lag(time) OVER (PARTITION BY wave_id ORDER BY time) AS step FROM instructions"
    " WHERE line = 13) SELECT min(step), max(step), count(step) FROM steps",
    'SELECT line FROM instructions ORDER BY stall DESC, wave_id, "index" LIMIT 5 OFFSET 2',
]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


class Sql(CommandTest):
    def answer(self, query, *words):
        return [tuple(row.values()) for row in self.json("sql", query, EXAMPLE, *words)["rows"]]

    def test_answers_equal_an_ordinary_databases(self):
        database, types = sqlite3.connect(":memory:"), {"text": "TEXT", "real": "REAL"}
        self.addCleanup(database.close)
        schema = self.json("sql", "--tables", EXAMPLE)["rows"]
        for name in ("instructions", "waves", "code", "scopes"):
            columns = [f'"{c["column"]}" {types.get(c["type"], "INTEGER")}' for c in schema if c["table"] == name]
            database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
            rows = [tuple(row.values()) for row in self.rows(f"capture:{name}()", EXAMPLE)]
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", rows)
        for query in QUERIES:
            with self.subTest(query):
                expected = database.execute(query).fetchall()
                self.assertTrue(any(row[-1] for row in expected))
                for got, wanted in zip(self.answer(query), expected, strict=True):
                    for pair in zip(got, wanted, strict=True):
                        (self.assertAlmostEqual if isinstance(pair[1], float) else self.assertEqual)(*pair)

    def test_parameters_are_bound(self):
        trick = "x' OR '1'='1"
        self.assertEqual(
            self.answer("SELECT count(*), :o FROM code WHERE opcode = :o", f"--param=o={trick}"), [(0, trick)]
        )
        self.assertEqual(self.answer("SELECT ? + 1", "--param=1=9007199254740993"), [(9007199254740994,)])
        self.assertIn(":o", self.refusal("sql", "SELECT :o", status=2))

    def test_a_scripts_table_joins_and_the_result_is_a_table(self):
        mine = "sqtt.table { { line = 13, note = 'slow' } }"
        query = f"capture:sql('SELECT note, opcode FROM mine JOIN code USING (line)', {{ mine = {mine} }})"
        self.assertEqual(
            self.rows(query + ":where { note = 'slow' }", EXAMPLE), [{"note": "slow", "opcode": "s_waitcnt"}]
        )

    def test_it_can_only_read(self):
        for query in ("DELETE FROM code", "ATTACH 'new.db' AS other", "CREATE TABLE t (a)", "VACUUM INTO 'new.db'"):
            self.refusal("sql", query, EXAMPLE, status=2)
        self.assertFalse((self.folder / "new.db").exists())
        self.assertIn("--tables", self.refusal("sql", "SELECT stal FROM code", EXAMPLE, status=2))

    def test_a_filter_on_waves_limits_the_files_that_are_read(self):
        trace = self.copy_example()
        next(trace.glob("se1_sm*.json")).write_text('{"wave": {"cu": 1, "instructions": [[')
        self.sqttlua("sql", "SELECT count(*) FROM instructions WHERE se = 0", trace)
        self.assertIn("se1_sm", self.refusal("sql", "SELECT count(*) FROM instructions", trace))

    def test_a_sum_over_absent_files_is_partial(self):
        trace = self.copy_example()
        next(trace.glob("se1_sm*.json")).unlink()
        self.assertIn("≥", self.sqttlua("sql", "SELECT sum(stall) FROM instructions", trace).stdout)

    def test_ctrl_c_stops_a_query(self):
        code = f"io.stderr:write 'begun\\n' sqtt.sql '{ENDLESS}'"
        with subprocess.Popen([SQTTLUA, "-e", code], stderr=subprocess.PIPE, env=self.environment) as process:
            self.addCleanup(process.kill)
            process.stderr.readline()
            with self.assertRaises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            self.assertIn(process.wait(60), (130, -signal.SIGINT))

    def test_tables_are_listed_for_an_input_without_a_thread_trace(self):
        folded = self.write("a.folded", "main;f 3\n")
        self.assertIn("files", {row["table"] for row in self.json("sql", "--tables", folded)["rows"]})


class Functions(CommandTest):
    def values(self, expressions, numbers="(7), (NULL), (1), (9007199254740993), (4)", **settings):
        query = f"WITH t(x) AS (VALUES {numbers}) SELECT {expressions} FROM t"
        if settings:
            return self.refusal("sql", query, **settings)
        return list(self.json("sql", query)["rows"][0].values())

    def test_percentiles_are_by_nearest_rank_and_exact(self):
        asked = "median(x), percentile(x, 0), percentile(x, 51), percentile(x, 100)"
        self.assertEqual(self.values(asked), [4, 1, 7, 9007199254740993])
        self.assertEqual(self.values("median(x)", "(3), (0.5), (2)"), [2])
        self.assertEqual(self.values("median(x), stddev(x)", "(NULL)"), [None, None])

    def test_stddev_is_that_of_a_sample(self):
        self.assertAlmostEqual(self.values("stddev(x)", "(2), (4.5), (9)")[0], statistics.stdev([2, 4.5, 9]))
        self.assertEqual(self.values("stddev(x)", "(2)"), [None])

    def test_regexp_searches(self):
        self.assertEqual(
            self.values(r"sum(x REGEXP 'b\d+$'), count(x REGEXP 'a')", "('ds_b64'), ('b6_'), (NULL)"), [1, 2]
        )

    def test_wrong_arguments_are_named(self):
        for asked, words in (
            ("percentile(x, 101)", "0 to 100"),
            ("median('a')", "numbers"),
            ("x REGEXP '('", "no regular"),
        ):
            self.assertIn(words, self.values(asked, status=2))

    def test_a_script_can_limit_a_query(self):
        for query, limit, words in (
            (ENDLESS, "most_seconds", "too long"),
            ("SELECT * FROM code", "most_rows", "over 1 rows"),
        ):
            self.assertIn(words, self.refusal("-e", f"capture:sql('{query}', {{}}, {{ {limit} = 1 }})", EXAMPLE))
