"""A store whose rows change: upserts, deletes, new columns, ranges and backups."""

import json
import os
import random
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, TINY

GOLDEN = Path(__file__).parent.parent / "golden_store"
THOROUGH = bool(os.environ.get("TENON_THOROUGH"))
SMALL_CHUNKS = ["--tune", "text_block_bytes=600,batch_rows=7"]


def numbered(count, value="v"):
    return "id,v\n" + "".join(f"{i:04},{value}{i}\n" for i in range(count))


def described(tenon, name="@r"):
    return json.loads(tenon("describe", name, "--json").out)


def format_of(store):
    return int((store / "data/FORMAT").read_text().split()[-1])


def holds(store, text):
    return any(text.encode() in path.read_bytes() for path in store.rglob("*") if path.is_file())


@pytest.fixture
def stored(tenon):
    """@r has so many rows that a small change is not folded in at once."""
    tenon("load", "r", "-", "--key", "id", *SMALL_CHUNKS, stdin=numbered(200))
    return tenon


class Model:
    """Makes the same random changes to @r and to a list of rows, which are dicts in the order of loading."""

    def __init__(self, tenon, seed, key, flags):
        self.tenon, self.random, self.key, self.flags = tenon, random.Random(seed), key, flags
        self.typed = seed % 2 == 1
        self.columns = [*key, "n"]
        self.serial = 0
        self.rows = self.new_rows(500, self.columns)
        types = ["--types", "id:long"] if self.typed else []
        self.run("load", "r", "-", "--key", ",".join(key), *types, stdin=self.text(self.rows, self.columns))

    def run(self, *arguments, **options):
        return self.tenon(*arguments, *self.flags, **options)

    def key_of(self, row):
        parts = [row[column] for column in self.key]
        return [(parts[0] != "", int(parts[0] or 0)) if self.typed else parts[0], *parts[1:]]

    def new_rows(self, count, columns):
        rows = []
        for _ in range(count):
            self.serial += 1
            row = dict.fromkeys(columns, str(self.serial))
            row["id"] = self.random.choice(["", "7", *(str(self.random.randrange(-20, 300)) for _ in range(18))])
            rows.append(row | {column: self.random.choice(["", "x", "y"]) for column in self.key[1:]})
        return rows

    def some_rows(self, columns):
        return self.new_rows(self.random.choice([0, 1, 2, 3, 5, 5, 8, 40]), columns)

    def text(self, rows, columns):
        return "".join(",".join(line) + "\n" for line in [columns, *([r.get(c, "") for c in columns] for r in rows)])

    def having(self, rows, wanted=True):
        keys = [self.key_of(row) for row in rows]
        return [row for row in self.rows if (self.key_of(row) in keys) == wanted]

    def load(self, mode):
        columns = self.random.sample(self.columns, len(self.columns))
        flags = [mode]
        if self.random.random() < 0.15:
            self.columns.append(f"c{len(self.columns)}")
            columns = [self.columns[-1], *self.key, "n"]
            flags.append("--union-columns")
        rows = self.some_rows(columns)
        self.run("load", "r", "-", *flags, stdin=self.text(rows, columns))
        self.rows = (self.having(rows, False) if mode == "--upsert" else self.rows) + rows

    def append(self):
        self.load("--append")

    def upsert(self):
        self.load("--upsert")

    def delete_keys(self):
        rows = self.some_rows([*self.key, "n"])
        self.run("delete", "@r", "--keys", "-", stdin=self.text(rows, ["n", *self.key]))
        self.rows = self.having(rows, False)

    def condition(self):
        at = self.random.randrange(-20, 300)
        quote = "" if self.typed else "'"
        rest = self.random.randrange(50)
        choices = [
            (f"n % 50 = {rest}", lambda r: int(r["n"]) % 50 == rest),
            (f"id between {at} and {at + 3}", lambda r: r["id"] != "" and at <= int(r["id"]) <= at + 3),
            (
                f"id in ({quote}{at}{quote}, {quote}7{quote}) and n % 2 = 0",
                lambda r: r["id"] in (str(at), "7") and int(r["n"]) % 2 == 0,
            ),
            (
                f"{self.key[-1]} is null and id = {quote}{at}{quote}",
                lambda r: r[self.key[-1]] == "" and r["id"] == str(at),
            ),
        ]
        return self.random.choice(choices)

    def delete_where(self):
        text, passes = self.condition()
        self.run("delete", "@r", "--where", text)
        self.rows = [row for row in self.rows if not passes(row)]

    def compact(self):
        self.run("compact")

    def rename(self):
        self.run("rename", "@r", "@s")
        self.run("rename", "@s", "@r")

    def restore(self):
        self.run("backup", "copy")
        shutil.rmtree(self.tenon.folder / ".tenon")
        (self.tenon.folder / "copy").rename(self.tenon.folder / ".tenon")

    def expect(self, rows, *command, **options):
        assert self.run(*command, **options).out == self.text(sorted(rows, key=self.key_of), self.columns)

    def check_counts(self):
        details = described(self.tenon)
        keys = [tuple(row[column] for column in self.key) for row in self.rows]
        assert (details["rows"], details["empty_key_rows"]) == (len(keys), sum("" in key for key in keys))
        assert details["loads"] <= 8 and details["removed_rows"] <= len(keys) / 8
        assert all(0 < heavy["rows"] <= keys.count(tuple(heavy["key"])) for heavy in details["heaviest_keys"])
        if details["key_counts_exact"]:
            assert details["distinct_keys"] == len({key for key in keys if "" not in key})

    def check_verify(self):
        assert self.run("verify").out == f"@r: ok, {len(self.rows):,} rows\n"

    def check_list(self):
        rows = self.new_rows(9, [*self.key, "n"])
        self.expect(self.having(rows), "get", "@r", "--keys", "-", stdin=self.text(rows, ["n", *self.key]))

    def check_range(self):
        ends = sorted(self.new_rows(2, self.key), key=self.key_of)
        first, last = (self.key_of(row) for row in ends)
        words = [",".join(row[column] for column in self.key) for row in ends]
        within = [row for row in self.rows if first <= self.key_of(row) <= last]
        self.expect(within, "get", "@r", "--from", words[0], "--to", words[1])

    def check_where(self):
        text, passes = self.condition()
        self.expect(filter(passes, self.rows), "export", "@r", "--where", text)


@pytest.mark.parametrize(
    ("seed", "key", "flags"),
    [(0, ["id"], SMALL_CHUNKS), (1, ["id", "part"], SMALL_CHUNKS), (2, ["id", "part"], []), (3, ["id"], TINY)],
)
def test_random_changes_match_a_model(tenon, seed, key, flags):
    model = Model(tenon, seed, key, flags)
    changes = [
        model.upsert,
        model.append,
        model.delete_keys,
        model.delete_where,
        model.compact,
        model.rename,
        model.restore,
    ]
    checks = [model.check_counts, model.check_verify, model.check_list, model.check_range, model.check_where]
    for step in range(600 if THOROUGH else 40):
        (change,) = model.random.choices(changes, [12, 6, 6, 6, 1, 1, 1])
        print(step, change.__name__)
        change()
        model.expect(model.rows, "export", "@r")
        checks[step % len(checks)]()


def test_small_changes_leave_the_rows_alone_and_few_files(stored):
    data = stored.folder / ".tenon/data"
    first_load = min(data.glob("*.sst"))
    for i in range(12):
        assert "1 row replaced" in stored("load", "r", "-", "--upsert", stdin=f"id,v\n{i * 16:04},new\n").err
    assert first_load.exists() and len(list(data.glob("*.sst"))) <= 8 + 4 + 4
    assert stored("export", "@r", "--where", "v = 'new'").lines[1:] == [f"{i * 16:04},new" for i in range(12)]
    details = described(stored)
    assert (details["rows"], details["distinct_keys"], details["removed_rows"]) == (200, 200, 12)
    result = stored("join", "@r", "@r", "--on", "id")
    assert len(result.lines) == 201 and "merge join" in result.err


def test_the_number_of_a_load_that_was_deleted_whole_is_not_used_again(stored):
    for _ in range(7):
        stored("load", "r", "-", "--append", stdin="id,v\n9000,gone\n")
    stored("delete", "@r", "--where", "v = 'gone'")
    stored("load", "r", "-", "--append", stdin="id,v\n")  # It takes in the seven, and so has no rows.
    assert not holds(stored.folder / ".tenon/data", "gone") and described(stored)["loads"] == 1
    stored("load", "r", "-", "--append", stdin="id,v\n9001,new\n")
    assert stored("export", "@r").out == numbered(200) + "9001,new\n"


def test_keys_that_differ_only_past_a_chunk_s_bound(tenon):
    keys = [f"{'k' * 300}{i:03}" for i in range(60)]
    tenon("load", "r", "-", "--key", "id", *SMALL_CHUNKS, stdin="\n".join(["id", *keys]))
    tenon("delete", "@r", "--keys", "-", stdin=f"id\n{keys[40]}\n")
    tenon("delete", "@r", "--where", f"id = '{keys[50]}'")
    assert tenon("get", "@r", "--from", keys[39], "--to", keys[51]).lines[1:] == [keys[39], *keys[41:50], keys[51]]


def test_a_lost_vector_file_is_damage_and_brings_no_row_back(stored):
    data = stored.folder / ".tenon/data"
    stored("delete", "@r", "--where", "id = '0005'")
    min(data.glob("*.sst"), key=lambda path: path.stat().st_size).unlink()
    assert "@r is damaged" in stored("export", "@r", status=2).err


@pytest.mark.parametrize(
    "removal",
    [["delete", "@m", "--where", "mail like '%forget%'"], ["delete", "@m", "--keys", "keys.csv"], ["drop", "@m"]],
)
def test_compact_leaves_no_byte_of_removed_rows(stored, removal):
    gone = ["a.forget.me", "m.forget.me", "z.forget.me"]
    rows = [f"kept{i},1" for i in range(300)] + [f"{mail},forget.this" for mail in gone] * 3
    stored.write("keys.csv", "\n".join(["mail", *gone]))
    stored("load", "m", "-", "--key", "mail", *SMALL_CHUNKS, stdin="\n".join(["mail,note", *rows]))
    stored(*removal)
    assert holds(stored.folder / ".tenon", "forget")
    stored("compact")
    assert not holds(stored.folder / ".tenon", "forget")
    assert stored("export", "@r").out == numbered(200)


def test_delete_says_what_it_needs_and_changes_nothing_on_an_error(stored):
    assert "--keys FILE or --where" in stored("delete", "@r", status=2).err
    assert "no relation @s" in stored("delete", "@s", "--where", "id = 1", status=2).err
    assert "'id'" in stored("delete", "@r", "--keys", "-", stdin="key\n0001\n", status=2).err
    assert "'v1'" in stored("delete", "@r", "--where", "id = '0000' or v > 5", status=2).err
    assert "0 rows deleted" in stored("delete", "@r", "--where", "v = 'none'").err
    assert stored("export", "@r").out == numbered(200) and format_of(stored.folder / ".tenon") == 1
    assert "2 rows deleted" in stored("delete", "@r", "--keys", "-", "--no-header", stdin="0001\n0002\n").err


def test_keys_with_no_header_take_the_types_of_the_relation(tenon):
    tenon("load", "r", "-", "--key", "zone,n", "--types", "n:long", stdin="zone,n\na,7\na,8\n")
    assert tenon("get", "@r", "--keys", "-", "--no-header", stdin="a,007\n").out == "zone,n\na,7\n"
    assert "1 row deleted" in tenon("delete", "@r", "--keys", "-", "--no-header", stdin="a,8\n").err


def test_a_relation_with_no_key_takes_a_condition_but_no_keys(tenon):
    tenon.write("t.tsv", "".join(f"{i}\n" for i in range(50, 0, -1)))
    tenon("run", "-e", "a = LOAD 't.tsv' AS (n:int); STORE a INTO 'r' USING TenonStorage();")
    tenon("delete", "@r", "--where", "n = 49")
    assert tenon("export", "@r").lines[1:3] == ["50", "48"]
    assert "has no key" in tenon("delete", "@r", "--keys", "-", stdin="n\n1\n", status=2).err
    assert "has no key" in tenon("load", "r", "-", "--upsert", stdin="n\n1\n", status=2).err


def test_a_unique_relation_refuses_a_second_row_now_and_later(tenon):
    twice = "id,v\n1,a\n1,b\n"
    assert "'1' is in several" in tenon("load", "r", "-", "--key", "id", "--unique", stdin=twice, status=2).err
    tenon("load", "r", "-", "--key", "id", stdin=twice)
    assert "'1' has several" in tenon("load", "r", "-", "--append", "--unique", stdin="id,v\n2,c\n", status=2).err
    tenon("load", "r", "-", "--upsert", "--unique", stdin="id,v\n1,c\n")
    error = tenon("load", "r", "-", "--append", stdin="id,v\n0,d\n1,d\n", status=2).err
    assert "'1' is there already" in error and "--upsert" in error
    for flags in (["--upsert"], ["--replace", "--key", "id"]):
        assert "must be unique" in tenon("load", "r", "-", *flags, stdin=twice, status=2).err
    tenon("delete", "@r", "--where", "id = 1")
    tenon("load", "r", "-", "--append", stdin="id,v\n1,e\n")
    assert tenon("export", "@r").out == "id,v\n1,e\n" and described(tenon)["unique"]
    tenon("load", "r", "-", "--replace", "--key", "v", stdin="id,v\n1,a\n2,a\n")


def test_other_columns_need_the_flag_and_rewrite_nothing(tenon):
    tenon("load", "r", "-", "--key", "id", "--types", "n:int", stdin="id,n\n1,5\n")
    wider = "w,id\n2.5,2\n"
    assert "--union-columns" in tenon("load", "r", "-", "--append", stdin=wider, status=2).err
    tenon("load", "r", "-", "--append", "--union-columns", "--types", "w:double", stdin=wider)
    tenon("load", "s", "-", "--key", "id", stdin="id,x\n3,y\n")
    tenon("load", "r", "@s", "--append", "--union-columns")
    assert "no column 'id'" in tenon("load", "r", "-", "--append", "--union-columns", stdin="n\n1\n", status=2).err
    assert described(tenon)["loads"] == 3
    for _ in range(2):
        assert tenon("export", "@r").out == "id,n,w,x\n1,5,,\n2,,2.5,\n3,,,y\n"
        tenon("compact")


def test_if_new_passes_over_just_the_files_that_are_held(tenon):
    for day in range(3):
        tenon.write(f"days/{day}.csv", f"id\n{day}\n")
        tenon("load", "r", "days", "--key", "id", "--if-new")
    assert "3 files already held" in tenon("load", "r", "days/*.csv", "--upsert", "--if-new").err
    tenon("load", "r", "days/0.csv", "-", "--append", "--if-new", stdin="id\n3\n")
    assert tenon("export", "@r").out == "id\n0\n1\n2\n3\n"


def test_a_join_and_a_script_can_upsert(stored):
    stored.write("fix.csv", "id,v\n0001,joined\n")
    stored("join", "fix.csv", "@r", "--on", "id", "--semi", "-o", "@r", "--upsert")
    script = """a = LOAD 'r' USING TenonStorage(); b = FILTER a BY id == '0002';
        c = FOREACH b GENERATE id, 'pig' AS w; STORE c INTO 'r' USING TenonStorage('-upsert', '-union-columns');"""
    stored("run", "-e", script)
    assert stored("get", "@r", "--to", "0002").lines[1:] == ["0000,v0,", "0001,joined,", "0002,,pig"]


def test_a_range_may_be_open_or_the_start_of_a_key(tenon):
    tenon("load", "r", "-", "--key", "a,b", "--types", "a:int", stdin='a,b\n9,x\n10,x\n10,"y,z"\n11,x\n')
    assert tenon("get", "@r", "--from", "10").lines[1:] == ["10,x", '10,"y,z"', "11,x"]
    assert tenon("get", "@r", "--from", "10,y,z", "--to", "10").lines[1:] == ['10,"y,z"']
    assert tenon("get", "@r", "--from", "11", "--to", "9").lines[1:] == []
    assert "more than one way" in tenon("get", "@r", "9", "--to", "10", status=2).err


SCRIPT = "a = LOAD 'r' USING TenonStorage(); b = FILTER a BY {}; c = FOREACH b GENERATE v; DUMP c;"


@pytest.mark.parametrize(
    ("types", "command", "values"),
    [
        ("id:long", ["export", "@r", "--where", "id between 3 and 4 or 1 > id"], ["v0", "v3", "v4"]),
        ("id:decimal", ["export", "@r", "--where", "id > 1 and id <= 2.5"], ["v2"]),
        ("id:int", ["export", "@r", "--where", "id in (5, 2)"], ["v2", "v5"]),
        ("v:text", ["export", "@r", "--where", "id = '0003'"], ["v3"]),
        ("id:long", ["join", "@r", "@r", "--on", "id", "--where", "id = 3"], ["v3"]),
        ("id:long", ["delete", "@r", "--where", "id < 3"], []),
        ("id:int", ["run", "-e", SCRIPT.format("id >= 2L AND id < 4")], ["(v2)", "(v3)"]),
        ("v:text", ["run", "-e", SCRIPT.format("id < '0001' OR id IN ('0007')")], ["(v0)", "(v7)"]),
    ],
)
def test_a_condition_on_the_key_seeks_and_so_misses_damage_elsewhere(tenon, types, command, values):
    noise = random.Random(1)
    rows = "".join(f"{i:04},v{i},{noise.randbytes(50).hex()}\n" for i in range(3000))
    tenon("load", "r", "-", "--key", "id", "--types", types, "--tune", "text_block_bytes=9000", stdin="id,v,w\n" + rows)
    path = max((tenon.folder / ".tenon/data").glob("*.sst"), key=lambda path: path.stat().st_size)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2] + bytes(8) + whole[len(whole) // 2 + 8 :])
    assert "damaged" in tenon("export", "@r", "--where", "v = 'v3'", status=2).err
    found = tenon(*command, "--tune", "reload_plan=1").lines
    assert (found if command[0] == "run" else [line.split(",")[1] for line in found[1:]]) == values


def test_text_that_is_compared_as_a_number_does_not_seek_by_its_bytes(tenon):
    tenon("load", "r", "-", "--key", "id", stdin="id\n10\n5\n5.0\n05\n9\n")
    assert tenon("export", "@r", "--where", "id = 5").lines[1:] == ["05", "5", "5.0"]
    assert tenon("export", "@r", "--where", "id > '6'").lines[1:] == ["10", "9"]


def test_rename_keeps_everything_and_replaces_nothing(stored):
    stored("delete", "@r", "--where", "id = '0199'")
    stored("load", "taken", "-", "--key", "id", stdin="id\n1\n")
    assert "already" in stored("rename", "@r", "@taken", status=2).err
    before = described(stored)
    stored("rename", "@r", "@s")
    assert described(stored, "@s") == before | {"name": "s"}
    stored("load", "r", "-", "--key", "id", stdin="id\n2\n")
    assert stored("export", "@s").out == numbered(199)


def test_a_backup_shares_files_but_no_later_change(stored):
    stored("backup", "copy")
    copy = stored.folder / "copy"
    assert all((path.stat().st_nlink == 2) == (path.suffix == ".sst") for path in copy.glob("data/*"))
    stored("delete", "@r", "--where", "id = '0199'")
    stored("compact")
    assert format_of(copy) == 1
    stored("load", "r", "-", "--upsert", "--store", copy, stdin="id,v\n0200,v200\n")
    assert stored("export", "@r", "--store", copy).out == numbered(201)
    assert stored("export", "@r").out == numbered(199)
    for folder, cause in [("copy", "there already"), (".", "there already"), (".tenon/data/x", "inside")]:
        assert cause in stored("backup", folder, status=2).err


def test_backups_beside_a_writer_hold_whole_commits(stored):
    def write():
        for version in range(8):
            stored("load", "r", "-", "--upsert", stdin=numbered(200, f"v{version}_"))

    writer = threading.Thread(target=write)
    writer.start()
    copies = 0
    while writer.is_alive():
        copies += 1
        stored("backup", f"copy{copies}")
    writer.join()
    versions = [numbered(200), *(numbered(200, f"v{version}_") for version in range(8))]
    for copy in range(1, copies + 1):
        assert stored("export", "@r", "--store", f"copy{copy}").out in versions


def test_every_writer_gives_up_after_the_lock_timeout_and_a_backup_does_not_wait(stored):
    command = [PROGRAM, "load", "r", "-", "--append", "--quiet"]
    with subprocess.Popen(command, cwd=stored.folder, stdin=subprocess.PIPE) as first:
        while not (stored.folder / ".tenon/staging").exists():
            assert first.poll() is None
            time.sleep(0.01)
        for writer in [
            ["load", "s", "@r", "--key", "id"],
            ["delete", "@r", "--where", "id = 1"],
            ["join", "@r", "@r", "--on", "id", "-o", "@s"],
            ["run", "-e", "a = LOAD 'r' USING TenonStorage(); STORE a INTO 's' USING TenonStorage();"],
            ["rename", "@r", "@s"],
            ["drop", "@r"],
            ["compact"],
        ]:
            assert "--lock-timeout" in stored(*writer, "--lock-timeout", "0.02", status=2).err
        stored("backup", "copy", "--lock-timeout", "0")
        first.communicate(b"id,v\n")


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        (["load", "s", "@r", "--key", "v"], {"rows_written": 200}),
        (["delete", "@r", "--where", "id < 3"], {"rows_deleted": 3}),
        (["export", "@r"], {"rows_written": 200}),
        (["get", "@r", "0001"], {"rows_written": 1}),
        (["cogroup", "@r", "@r", "--on", "id"], {"rows_written": 200}),
        (["run", "-e", "a = LOAD 'r' USING TenonStorage(); DUMP a; DUMP a;"], {"jobs": 2, "rows_written": 400}),
        (["verify"], {"relations_ok": 1, "rows_read": 200}),
        (["compact"], {"loads_merged": 0}),
        (["backup", "copy"], {"rows_written": 0}),
    ],
)
def test_every_job_writes_stats(stored, command, counts):
    stored(*command, "--stats", "stats.json")
    stats = json.loads((stored.folder / "stats.json").read_text())
    assert stats.items() >= counts.items() and stats["peak_memory_bytes"] > 0


def test_a_change_of_many_keys_stays_within_memory(tenon):
    tenon.write("all.csv", "id,v\n" + "".join(f"{'k' * 300}{i},{i % 2}\n" for i in range(250_000)))
    tenon("load", "r", "all.csv", "--key", "id")
    for change in [["load", "r", "all.csv", "--upsert", "--unique"], ["delete", "@r", "--keys", "all.csv"]]:
        assert tenon.peak_mib(*change, "--memory", "64M") <= 64
    assert described(tenon)["rows"] == 0


def test_a_store_moves_to_format_2_only_when_it_must(tenon):
    store = tenon.folder / ".tenon"
    for change in [
        ["delete", "@forms", "--keys", "one.csv"],
        ["load", "forms", "one.csv", "--upsert"],
        ["load", "empty", "-", "--append", "--unique"],
        ["load", "forms", "wider.csv", "--append", "--union-columns"],
    ]:
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(GOLDEN / "format1", store)
        key = described(tenon, "forms")["key"][0]
        tenon("export", "@forms", "--limit", "1", "-o", "one.csv")
        tenon.write("wider.csv", f"{key},added\n1,x\n")
        for harmless in [
            ["rename", "@types", "@t"],
            ["load", "t", GOLDEN / "types.csv", "--append", "--force"],
            ["compact"],
        ]:
            tenon(*harmless)
        assert format_of(store) == 1
        tenon(*change, stdin=(GOLDEN / "empty.csv").read_text())
        assert format_of(store) == 2
        assert len(tenon("verify").lines) == 3


def test_the_golden_store_of_format_2_opens_and_changes(tenon):
    shutil.copytree(GOLDEN / "format2", tenon.folder / ".tenon")
    expected = (GOLDEN / "format2.changed.txt").read_text()
    for _ in range(2):
        tenon("verify")
        assert tenon("export", "@changed").out == expected
        assert "must be unique" in tenon("load", "changed", "-", "--append", stdin=expected, status=2).err
        tenon("load", "changed", "-", "--upsert", stdin=expected)


@pytest.mark.parametrize("mode", ["--append", "--upsert"])
@pytest.mark.parametrize("then", [[], ["--then", "@r", "--on", "id", "--semi"]])
def test_a_join_may_add_columns_to_a_relation(tenon, mode, then):
    tenon.write("a.csv", "id,n\n1,5\n")
    tenon.write("b.csv", "id,name\n1,Ann\n")
    tenon("load", "r", "a.csv", "--key", "id")
    join = ["join", "@r", "b.csv", "--on", "id", *then, "-o", "@r", mode]
    err = tenon(*join, status=2).err
    assert f"cannot {mode[2:]} " in err
    assert "add --union-columns" in err
    tenon(*join, "--union-columns")
    assert tenon("export", "@r").lines == ["id,n,name", *["1,5,"] * (mode == "--append"), "1,5,Ann"]


def test_a_key_that_does_not_fit_gets_no_advice_on_reading_files(tenon):
    tenon("load", "r", "-", "--key", "id", "--types", "id:long", stdin="id\n1\n")
    assert "'abc' is not a valid long: it is not a number\n" in tenon("get", "@r", "abc", status=2).err
