"""Parameter values, REGISTER, the names of fields, and scripts with very many inputs or fields."""

import pytest

LOAD = "A = LOAD 'in' AS (k:int, m:map[]);\n"


@pytest.fixture
def pig(tenon):
    tenon.write("in", "1\t[a#b]\n")

    def script(text, *flags, **options):
        return tenon("-x", "local", *flags, tenon.write("s.pig", LOAD + text), **options)

    return script


SHOW = "B = FOREACH A GENERATE '$v'; DUMP B;"


@pytest.mark.parametrize(
    "text, shown",
    [
        (r"%declare v a\\b", r"a\b"),
        (r'%default v "a\\\\b\t"', "a\\\\b\t"),
        (r"%declare v 'C:\\' -- it's a folder", "C:\\"),
        (r"%declare v 'it\\'s'", "it's"),
        ("%declare u '\\\\d'\n%declare w '$u$u'\n%declare v '$w'", r"\d\d"),
        (r"%declare v `printf %s 'a\\b'`", r"a\b"),
        (r"%declare v '\$5'", "$5"),
    ],
)
def test_a_value_keeps_its_backslashes(pig, text, shown):
    assert pig(f"{text}\n{SHOW}").lines == [f"({shown})"]


def test_arguments_of_macros_and_scripts_keep_their_backslashes(tenon, pig):
    inner = "DEFINE show(r, v) RETURNS o { $o = FOREACH $r GENERATE '$v'; };"
    outer = "DEFINE relay(r, v) RETURNS o { $o = show($r, '$v'); };"
    assert pig(inner + outer + r"B = relay(A, 'a\\b'); DUMP B;").lines == [r"(a\b)"]
    tenon.write("other.pig", SHOW)
    for assignment in [r"v=a\\b", r"v='a\\b'", r"'v=a\\b'"]:
        assert pig(f"run -param {assignment} other.pig").lines == [r"(a\b)"]


def test_register_stops_no_script(pig):
    text = """REGISTER /no/such/*.jar;
        %declare v x
        REGISTER 'udfs.py' USING streaming_python AS udfs; /* unused */
        REGISTER ivy://org.example:udfs:1.0
        DEFINE unused com.example.Unused('a');
        """
    assert pig(text + SHOW).lines == ["(x)"]


@pytest.mark.parametrize(
    "use, name, files",
    [
        ("B = FOREACH A GENERATE f.SIZE(*);", "f.SIZE", "'f.rb',"),
        ("DEFINE g com.example.G(); B = FILTER A BY g(k);", "com.example.G", "'a.jar' or 'f.rb',"),
        ("B = LOAD 'in' USING com.example.JsonLoader();", "com.example.JsonLoader", "'a.jar'"),
        ("STORE A INTO 'out' USING Other();", "Other", "'a.jar'"),
    ],
)
def test_an_unknown_function_may_be_a_registered_one(pig, use, name, files):
    result = pig(f"REGISTER a.jar; REGISTER 'f.rb' USING jruby AS f; DUMP A; {use}", status=2)
    assert result.out == ""
    assert f"'{name}'" in result.err and f"it may come from the registered file {files}" in result.err


def test_unnamed_fields_are_counted_in_each_list(pig):
    text = """B = LOAD 'in' AS (a, long, (int), m:map[(int)], chararray, {t:(x, int)}); DESCRIBE B;
        C = FOREACH A GENERATE k AS long, (tuple(int))null AS t; DESCRIBE C;"""
    assert pig(text).lines == [
        "B: {a: bytearray,val_0: long,tuple_0: (val_0: int),m: map[(val_0: int)],val_1: chararray,"
        "bag_0: {t: (x: bytearray,val_0: int)}}",
        "C: {val_0: long,t: (int)}",
    ]


@pytest.mark.parametrize("names, row", [("x", "a"), ("(x, y)", "a,b"), ("(x, y, z)", "a,b,")])
def test_a_flattened_untyped_map_takes_any_number_of_names(pig, names, row):
    assert pig(f"B = FOREACH A GENERATE FLATTEN(m) AS {names}, k; DUMP B;").lines == [f"({row},1)"]
    nested = (
        f"G = GROUP A ALL; B = FOREACH G {{ f = FOREACH A GENERATE FLATTEN(m) AS {names}, k; GENERATE f; }} DUMP B;"
    )
    assert pig(nested).lines == [f"({{({row},1)}})"]


def union_of_distinct_fields(count):
    inputs = "".join(f"A{n} = FOREACH A GENERATE {n} AS k, 'v{n}' AS f{n};\n" for n in range(count))
    return f"{inputs}U = UNION ONSCHEMA {', '.join(f'A{n}' for n in range(count))};"


def test_union_onschema_pads_many_inputs(pig):
    expected = [f"({n},{',' * n}v{n}{',' * (99 - n)})" for n in range(100)]
    assert sorted(pig(union_of_distinct_fields(100) + "DUMP U;").lines) == sorted(expected)


def test_binding_takes_memory_in_proportion_to_the_script(tenon):
    """A description of every field for each input, or for each use of the bag, would take several hundred MiB."""
    tenon.write("in", "1\n")
    names = [f"f{n}" for n in range(2000)]
    sums = f"""W = LOAD 'in' AS ({", ".join(names)}); G = GROUP W ALL;
        S = FOREACH G GENERATE {", ".join(f"SUM(W.{name})" for name in names)};"""
    for text in [union_of_distinct_fields(1500), sums]:
        assert tenon.peak_mib("run", "-check", tenon.write("s.pig", LOAD + text)) < 100
