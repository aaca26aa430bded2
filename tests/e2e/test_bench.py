import json
import os
from html.parser import HTMLParser

import pytest
from conftest import STRATEGIES

ONCE = ["--repeats", 1]


@pytest.fixture
def shop(tenon):
    tenon("generate", "all", ".", "--rows", 500)
    return json.loads(tenon("generate", "answers", "-", "--rows", 500).out)


def test_every_strategy_runs_under_every_limit(tenon, shop):
    flags = ["--on", "order_id", "--limits", "64M,1G", "--repeats", 2, "--cold", "--json"]
    report = json.loads(tenon("bench", "items.csv", "orders.csv", *flags).out)
    assert report["same_rows"]
    results = report["results"]
    assert [(r["memory_bytes"], r["strategy"]) for r in results] == [(m, s) for m in (2**26, 2**30) for s in STRATEGIES]
    assert [r["strategy"] for r in results if r["picked"]] == [r["ran_as"] for r in results if r["strategy"] == "auto"]
    for result in results:
        assert (result["rows_read"], result["rows_written"]) == (1700, shop["items_orders"])
        assert len(result["seconds_of_each_run"]) == 2
        assert min(result[figure] for figure in ("seconds", "cpu_seconds", "peak_memory_bytes", "rows_per_second")) > 0


def test_the_table_of_a_stored_outer_join(tenon, shop):
    tenon("load", "orders", "orders.csv", "--key", "order_id", "--store", "s")
    table = tenon("bench", "events.csv", "@orders", "--on", "order_id", "--full", "--cold", "--store", "s", *ONCE).out
    assert [line[2:].split()[0] for line in table.splitlines()[2:7]] == STRATEGIES
    assert table.count("the planner's pick") == 1
    assert f"the same {shop['events_orders_full']:,} rows" in table


def test_a_strategy_that_does_not_fit_is_reported_and_the_others_run(tenon):
    tenon("generate", "orders", ".", "--rows", 20_000)
    tenon(
        "bench",
        "orders.csv",
        "orders.csv",
        "--on",
        "order_id",
        "--tune",
        "operator_bytes=1000000",
        "-o",
        "b.json",
        *ONCE,
    )
    results = {result["strategy"]: result for result in json.loads((tenon.folder / "b.json").read_text())["results"]}
    assert "fit" in results["replicated"]["error"]
    assert results["hash"]["spilled_bytes"] > 0


def test_different_rows_are_an_error(tenon):
    # This file holds the id of whichever process reads it.
    flags = ["--on", 1, "--no-header", "-d", ";", "--left", *ONCE]
    result = tenon("bench", "/proc/self/stat", tenon.write("other.csv", "1\n"), *flags, status=2)
    assert "DIFFERENT ROWS" in result.out
    assert "the strategies gave different rows" in result.err


def test_names_and_keys_stay_text_in_the_page(tenon):
    name, key = "<img src=x>&amp;.csv", "</code><script>alert('k')</script>"
    tenon.write(name, f"{key},v\n1,a\n")
    tenon("bench", name, name, "--on", key, "--html", "page.html", *ONCE)
    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.handle_data = text.append
    parser.feed((tenon.folder / "page.html").read_text())
    assert not tags & {"img", "script", "link"}
    assert f"Joining {name} with {name}" in text
    assert f"--on={key}" in text


def test_a_join_that_fails_is_reported_as_join_reports_it(tenon, shop):
    words = ["items.csv", "orders.csv", "--on", "order"]
    assert tenon("bench", *words, "--html", "page.html", status=2).err == tenon("join", *words, status=2).err
    assert not (tenon.folder / "page.html").exists()


@pytest.mark.parametrize("pipe", ["-", "fifo"])
def test_a_pipe_is_refused(tenon, shop, pipe):
    os.mkfifo(tenon.folder / "fifo")
    assert "can be read only once" in tenon("bench", pipe, "orders.csv", "--on", "order_id", status=2).err


@pytest.mark.parametrize("flag", ["-o", "--html"])
def test_a_report_does_not_replace_an_input(tenon, flag):
    path = tenon.write("a.csv", "k\n1\n")
    assert "would replace the input" in tenon("bench", "a.csv", "a.csv", "--on", "k", flag, "./a.csv", status=2).err
    assert path.read_text() == "k\n1\n"


def test_a_missing_store_is_reported_as_join_reports_it(tenon):
    words = ["@a", "@b", "--on", "k"]
    assert tenon("bench", *words, status=2).err == tenon("join", *words, status=2).err
