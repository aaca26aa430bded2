import csv
import io
import json
from collections import Counter

import pytest

TABLES = ["orders", "items", "parts", "events", "revised"]


def read(text):
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True))


@pytest.mark.parametrize("shape", [[], ["--long-keys", "--quoted", "--seed", 7, "--tune", "operator_bytes=100"]])
def test_the_answers_are_those_of_the_tables(tenon, shape):
    flags = ["--rows", 3000, *shape]
    assert "written to a/b" in tenon("generate", "all", "a/b", *flags).err
    orders, items, parts, events, revised = (read((tenon.folder / f"a/b/{t}.csv").read_text()) for t in TABLES)
    assert [len(table) for table in (orders, items, parts, events)] == [3000, 7200, 120, 7200]
    assert all(None not in row and all(row.values()) for row in orders + items + parts + events + revised)

    old, new = ({row["order_id"]: row for row in table} for table in (orders, revised))
    part_ids = {row["part_id"] for row in parts}
    assert [len(old), len(new), len(part_ids)] == [len(orders), len(revised), len(parts)]
    answers = json.loads(tenon("generate", "answers", "-", *flags).out)
    assert answers == {
        "items_orders": sum(row["order_id"] in old for row in items),
        "items_parts": sum(row["part_id"] in part_ids for row in items),
        "events_orders": sum(row["order_id"] in old for row in events),
        "events_orders_full": len(events) + len(old.keys() - {row["order_id"] for row in events}),
        "items_orders_revised": sum(row["order_id"] in old and row["order_id"] in new for row in items),
        "added": len(new.keys() - old.keys()),
        "removed": len(old.keys() - new.keys()),
        "changed": sum(old[key] != new[key] for key in old.keys() & new.keys()),
    }
    assert min(answers.values()) > 10
    assert answers["items_orders"] == pytest.approx(7200 * 10 / 11, rel=0.02)


def test_the_bytes_depend_on_the_seed_and_not_on_the_threads(tenon):
    def items(*flags):
        return tenon("generate", "items", "-", "--rows", "10k", *flags).out

    assert items("--threads", 1) == items("--threads", 5, "--memory", "1G") != items("--seed", 1)


@pytest.mark.parametrize("skew", [0, 0.5, 1])
def test_skew_is_the_share_of_the_hot_key(tenon, skew):
    events = read(tenon("generate", "events", "-", "--rows", 5000, "--skew", skew).out)
    assert Counter(row["order_id"] for row in events)["0"] / 5000 == pytest.approx(skew, abs=0.02)


def test_quoted_text_has_all_that_needs_quotes(tenon):
    text = "".join(row["name"] for row in read(tenon("generate", "parts", "-", "--rows", 50, "--quoted").out))
    assert set(',"\n') <= set(text)


def test_the_smallest_scale_has_a_row_in_each_table(tenon):
    tenon("generate", "all", ".", "--scale", 0)
    assert [len(read((tenon.folder / f"{table}.csv").read_text())) for table in TABLES] == [1] * 5


def test_existing_files_are_kept_unless_asked(tenon):
    mine = tenon.write("events.csv", "mine")
    assert "add --replace" in tenon("generate", "all", ".", "--rows", 5, status=2).err
    assert list(tenon.folder.iterdir()) == [mine]
    assert mine.read_text() == "mine"
    tenon("generate", "all", ".", "--rows", 5, "--replace")
    assert mine.read_text().startswith("order_id,")


def test_destinations_that_cannot_work(tenon):
    tenon.write("file", "")
    assert "cannot create the folder 'file'" in tenon("generate", "parts", "file", status=2).err
    assert "only one table" in tenon("generate", "all", "-", status=2).err
