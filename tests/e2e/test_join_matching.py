"""Which keys match, why some did not, and the checks that come before a join."""

import json
import random
import re
from collections import Counter
from fractions import Fraction

import pytest
from conftest import STRATEGIES, TINY


def write_keys(tenon, name, keys, column="v"):
    tenon.write(name, f"k,{column}\n" + "".join(f"{key},{i}\n" for i, key in enumerate(keys)))


# The flags, and for each left key the right key that it matches, or None. The other right keys match nothing.
CASES = {
    "exact": ([], {"a": "a", "B": None, " c": None, "07": None, "": None}, ["b", "c", "7", ""]),
    "case": (["--ignore-case"], {"aB": "Ab", "ÉTÉ": "été", "Straße": "STRASSE", "ΟΣ": "ος", "e": None}, ["é"]),
    "trim": (["--trim"], {" a": "a\t", "b\u00a0": "\u3000b", "c d": None, " ": None}, ["cd", "  "]),
    "form": (["--normalize"], {"caf\u00e9": "cafe\u0301", "\ud55c": "\u1112\u1161\u11ab", "\ufb01": None}, ["fi"]),
    "numeric": (
        ["--numeric"],
        {"007": "7.0", "-0": "+.0", "1.50": "01.5", "-2.": "-2", "x1": "x1", "1e3": None, "10": None, ".": None},
        ["1000", "1", "2", "-"],
    ),
    "null": (["--null", "NA", "--null", "\\N"], {"NA": None, "\\N": None, "na": "na"}, ["NA", "\\N"]),
    "nulls": (["--nulls-equal", "--null", "NA"], {"NA": "", "a": "a"}, ["b"]),
    "all": (["--trim", "-i", "--normalize", "--numeric"], {" 01 ": "1", "\u00c9 ": "e\u0301", "x": None}, ["y"]),
}


@pytest.mark.parametrize("way", [*STRATEGIES, "stored"])
@pytest.mark.parametrize("case", CASES)
def test_flags_change_what_matches_and_nothing_that_is_written(tenon, case, way):
    flags, partners, others = CASES[case]
    right = [key for key in partners.values() if key is not None] + others
    write_keys(tenon, "a.csv", partners)
    write_keys(tenon, "b.csv", right, "w")
    operands = ["a.csv", "b.csv", "--using", way]
    if way == "stored":
        tenon("load", "a", "a.csv", "--key", "k")
        tenon("load", "b", "b.csv", "--key", "k")
        operands = ["@a", "@b"]
    result = tenon(
        "join",
        *operands,
        "--left-on",
        "k",
        "--right-on",
        "k",
        "--full",
        "--select",
        "k,k_2,_match",
        "--indicator",
        *flags,
    )
    expected = [f"{a},,left" if b is None else f"{a},{b},both" for a, b in partners.items()]
    assert sorted(result.lines[1:]) == sorted(expected + [f",{key},right" for key in others])


def test_the_key_that_is_written_once_is_spelt_as_on_the_left(tenon):
    write_keys(tenon, "a.csv", ["007"])
    write_keys(tenon, "b.csv", ["7", "08"], "w")
    result = tenon("join", "a.csv", "b.csv", "--on", "k", "--numeric", "--right", "--sorted")
    assert result.lines == ["k,v,w", "007,0,0", "08,,1"]


def test_numeric_keys_match_and_sort_by_exact_value(tenon):
    rng = random.Random(1)

    def number():
        whole = rng.choice(["", "0", "1", "10", "19", "9" * 30, "1" + "0" * 200])
        fraction = rng.choice(["", "0", "5", "05", "50", "0" * 200 + "1"])
        return rng.choice(["", "-", "+"]) + "0" * rng.randint(1, 2) + whole + ("." + fraction if fraction else "")

    left, right = [number() for _ in range(200)], [number() for _ in range(200)]
    write_keys(tenon, "a.csv", left)
    write_keys(tenon, "b.csv", right)
    result = tenon(
        "join", "a.csv", "b.csv", "--left-on", 1, "--right-on", 1, "--numeric", "--sorted", "--select", "1,3"
    )
    pairs = [tuple(line.split(",")) for line in result.lines[1:]]
    values = {key: Fraction(key) for key in left + right}
    assert Counter(pairs) == Counter((a, b) for a in left for b in right if values[a] == values[b])
    assert [values[a] for a, _ in pairs] == sorted(values[a] for a, _ in pairs)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_typed_key_matches_the_text_that_it_is_written_as(tenon, strategy):
    write_keys(tenon, "a.csv", ["9", "10", "-3", "7"])
    write_keys(tenon, "b.csv", ["10", "9", "-3", "007", "x"], "w")
    tenon("load", "a", "a.csv", "--key", "k", "--types", "k:long")
    line = ["join", "@a", "b.csv", "--on", "k", "--full", "--using", strategy]
    result = tenon(*line)
    assert sorted(result.lines[1:]) == ["-3,2,2", "007,,3", "10,1,0", "7,3,", "9,0,1", "x,,4"]
    assert "--numeric: '7' on the left, '007' on the right" in result.err
    assert "7,3,3" in tenon(*line, "--numeric").lines


def test_numbers_of_different_types_match_by_value(tenon):
    write_keys(tenon, "a.csv", ["7", "8", "1000000000000000000"])
    write_keys(tenon, "b.csv", ["7.0", "8.5", "1e18"], "w")
    types = ["--left-types", "k:long", "--right-types", "k:double"]
    result = tenon("join", "a.csv", "b.csv", "--on", "k", "--sorted", *types)
    assert result.lines == ["k,v,w", "7,0,0", "1000000000000000000,2,2"]


@pytest.mark.parametrize(
    ("left", "right", "given", "hint"),
    [
        ("00417", "417", [], "--numeric: '00417' on the left, '417' on the right"),
        ("417", "417.0", [], "--numeric: '417' on the left, '417.0' on the right"),
        ("abc ", "abc", [], "--trim: 'abc ' on the left, 'abc' on the right"),
        ("abc", "abc\u00a0", [], "--trim: "),
        ("Ünal-Straße", "ünal-strasse", [], "--ignore-case: 'Ünal-Straße' on the left"),
        ("caf\u00e9", "cafe\u0301", [], "--normalize: "),
        ("ABC ", "abc", [], "--trim --ignore-case: "),
        ("-1.50 ", "-1.5", ["--numeric"], "--trim: '-1.50 ' on the left, '-1.5' on the right"),
        ("10", "100", [], None),
        ("cafe", "caf\u00e9", [], None),
    ],
)
def test_a_near_miss_names_its_flag(tenon, left, right, given, hint):
    write_keys(tenon, "a.csv", [left])
    write_keys(tenon, "b.csv", [right])
    summary = tenon("join", "a.csv", "b.csv", "--on", "k", *given).err
    if hint is None:
        assert "hint" not in summary
    else:
        assert f"0 of 1 row matched in a.csv; about 100% would with {hint}" in summary


def test_a_near_miss_is_found_in_one_part_of_a_key(tenon):
    tenon.write("a.csv", "n,x,y\n256,01,a\n")
    tenon.write("b.csv", "n,x,y\n256,1,a\n")
    summary = tenon("join", "a.csv", "b.csv", "--on", "n,x,y", "--types", "n:int").err
    assert "--numeric: ('256', '01', 'a') on the left, ('256', '1', 'a') on the right" in summary


@pytest.mark.parametrize("more", [0, 100])
def test_a_near_miss_is_found_when_its_partner_matched_another_row(tenon, more):
    write_keys(tenon, "a.csv", ["us", "US", "fr", "de", "DE"])
    write_keys(tenon, "b.csv", ["us", "fr", *range(more)])
    summary = tenon("join", "a.csv", "b.csv", "--on", "k").err
    assert "2 of 5 rows matched in a.csv; about 60% would with --ignore-case: 'US' on the left, 'us' on" in summary


@pytest.mark.parametrize("strategy", ["merge", "hash", "auto"])
def test_near_misses_are_estimated_in_large_shuffled_inputs(tenon, strategy):
    rng = random.Random(2)
    ids = list(range(100_000))
    write_keys(tenon, "a.csv", [f"{i:08}" for i in rng.sample(ids, len(ids))])
    write_keys(tenon, "b.csv", rng.sample(ids, 80_000))
    summary = tenon("join", "a.csv", "b.csv", "--on", "k", "--memory", "64M", "--using", strategy).err
    estimate = re.search(r"0 of 100,000 rows matched in a.csv; about (\d+)% would with --numeric", summary)
    assert 75 <= int(estimate[1]) <= 85


@pytest.mark.parametrize("operands", [["few.csv", "many.csv"], ["many.csv", "few.csv"], ["few.csv", "@many"]])
def test_a_few_keys_meet_their_near_misses_among_many(tenon, operands):
    write_keys(tenon, "few.csv", ["00417", "0098765"])
    write_keys(tenon, "many.csv", range(200_000))
    if "@many" in operands:
        tenon("load", "many", "many.csv", "--key", "k")
    tenon("join", *operands, "--on", "k", "--memory", "64M", "--stats", "stats.json")
    stats = json.loads((tenon.folder / "stats.json").read_text())
    assert stats["near_misses"] == [{"flags": "--numeric", "input": "few.csv", "estimated_rows": 2}]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("right", ["b.csv", "-", "@b"])
def test_validate_names_a_repeated_key_even_if_it_matches_nothing(tenon, strategy, right):
    write_keys(tenon, "a.csv", ["1", "2", "", ""])
    write_keys(tenon, "b.csv", ["zz", "1", "zz", "2", "zz"], "w")
    if right == "@b":
        tenon("load", "b", "b.csv", "--key", "k")
    piped = (tenon.folder / "b.csv").read_bytes()
    line = ["join", "a.csv", right, "--on", "k", "--using", strategy, "--sorted", "--validate"]
    for rule in ("1:1", "m:1"):
        assert "the key 'zz' is on 3 rows" in tenon(*line, rule, "-o", "out.csv", stdin=piped, status=2).err
        assert not (tenon.folder / "out.csv").exists()
    assert tenon(*line, "m:1", stdin=piped, status=2).out == ""
    assert tenon(*line, "1:m", stdin=piped).lines == ["k,v,w", "1,0,1", "2,1,3"]


def test_a_pipe_that_passes_its_checks_is_joined(tenon):
    write_keys(tenon, "b.csv", ["1", "2"], "w")
    flags = ["--on", "k", "--validate", "1:1", "--max-rows", 1, *TINY]
    result = tenon("join", "-", "b.csv", *flags, stdin="k,v\n2,x\n\n3,y\n")
    assert result.lines == ["k,v,w", "2,x,1"]


def test_validate_follows_the_rules_of_matching(tenon):
    write_keys(tenon, "a.csv", ["7", "07", "", ""])
    line = ["join", "a.csv", "a.csv", "--on", "k", "--validate", "1:1"]
    tenon(*line)
    assert "the key '7' is on 2 rows" in tenon(*line, "--numeric", status=2).err
    assert "the key '' is on 2 rows" in tenon(*line, "--nulls-equal", status=2).err


def test_a_check_does_not_count_skipped_or_rejected_rows_twice(tenon):
    tenon.write("a.csv", "k,v\n1,a\n\n2,b,extra\n")
    write_keys(tenon, "b.csv", ["1"], "w")
    line = ["join", "a.csv", "b.csv", "--on", "k", "--rejects", "bad.csv"]
    plain = tenon(*line).err.splitlines()[:-1], (tenon.folder / "bad.csv").read_text()
    checked = tenon(*line, "--validate", "1:1").err.splitlines()[:-1], (tenon.folder / "bad.csv").read_text()
    assert checked == plain


def test_max_rows_refuses_before_a_row_is_written(tenon):
    write_keys(tenon, "a.csv", ["hot"] * 30 + ["cold"])
    line = ["join", "a.csv", "a.csv", "--on", "k", "--max-rows"]
    assert len(tenon(*line, 901).lines) == 902
    assert len(tenon(*line, 10, "--limit", 10).lines) == 11
    refusal = tenon(*line, 900, status=2)
    assert refusal.out == ""
    assert "would give 901 rows, more than --max-rows 900" in refusal.err
    assert "'hot'" in refusal.err


def test_a_dry_run_counts_a_result_too_large_to_write(tenon):
    write_keys(tenon, "a.csv", ["hot"] * 100_000 + ["warm", "warm", "cold"])
    report = tenon("join", "a.csv", "a.csv", "--on", "k", "--dry-run", "-o", "out.csv").lines
    assert report[0] == "10,000,000,005 rows would be written"
    assert report[3:] == [
        "heaviest keys:",
        "  'hot': 10,000,000,000 rows, from 100,000 on the left and 100,000 on the right",
        "  'warm': 4 rows, from 2 on the left and 2 on the right",
        "  'cold': 1 row, from 1 on the left and 1 on the right",
    ]
    assert not (tenon.folder / "out.csv").exists()
