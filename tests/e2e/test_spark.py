"""A few jobs on real Spark, with two executor processes. Each pays for Spark's start."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import CONDA, PROGRAM, cannot_run, needs_module

SERVERS = Path(__file__).parents[1] / "servers"


@pytest.fixture
def on_spark(tenon, tmp_path_factory):
    """Runs a bash script beside Spark and any other servers, and returns what it prints."""
    if not (CONDA / "spark").exists() or shutil.which("javac") is None:
        cannot_run("./dev test fetches Spark only where micromamba, mamba or conda is installed")
    environment = {
        **os.environ,
        "PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(tmp_path_factory.getbasetemp()),
        "TMPDIR": str(tmp_path_factory.mktemp("logs")),
    }

    def run(script, *servers):
        command = [*(SERVERS / server for server in [*servers, "spark"]), "bash", "-euo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=tenon.folder, env=environment, capture_output=True, text=True, timeout=400, check=False
        )
        assert done.returncode == 0, done.stderr
        assert not list(tenon.folder.glob(".tenon-*"))
        return done.stdout

    return run


def test_a_script_of_several_jobs(tenon, on_spark):
    """It has a broadcast, a stored relation, a scalar and ranges; and its last job fails at a row."""
    tenon("generate", "all", ".", "--scale", "0.01", "--quoted")
    tenon("load", "orders", "orders.csv", "--key", "order_id")
    tenon.write("bad.csv", "id,v\n" + "1,x\n" * 5000 + "1,too,many\n")
    tenon.write(
        "s.pig",
        """i = LOAD 'items.csv' USING TenonFile(); o = LOAD 'orders' USING TenonStorage();
        j = JOIN i BY order_id, o BY order_id USING 'replicated';
        all_items = FOREACH (GROUP i ALL) GENERATE COUNT(i) AS n;
        g = FOREACH (GROUP j BY customer_id) GENERATE group, COUNT(j) AS n, all_items.n AS m, ToDate(0L);
        r = RANK g BY n DESC, group; STORE r INTO '$to'; top = LIMIT r 3; DUMP top;
        bad = LOAD 'bad.csv' USING TenonFile(); DUMP bad;""",
    )
    here = tenon("run", "s.pig", "-p", "to=here", status=2, env={**os.environ, "TZ": "Asia/Kolkata"})
    there = on_spark(
        """TZ=Asia/Kolkata tenon run s.pig -p to=there --cluster "$MASTER" --tasks 3 \
          --spark-conf spark.executorEnv.TZ=UTC 2>errors || [[ $? == 2 ]]
        cat there/part* | cmp here/part* -"""
    )
    assert there.splitlines()[:3] == here.lines[:3]
    assert len(list(tenon.folder.glob("there/part*"))) == 3
    assert here.err[here.err.index("bad.csv:5002: error") :] in (tenon.folder / "errors").read_text()


# Kills the executor that it runs under, the first time only.
KILLER = """
if mkdir killed 2>/dev/null; then
  pid=$$
  until grep -q CoarseGrainedExecutorBackend "/proc/$pid/cmdline"; do
    pid=$(awk '/^PPid/ { print $2 }' "/proc/$pid/status")
    [ "$pid" -gt 1 ] || exit 1
  done
  kill -9 "$pid" && sleep 60
fi
cat
"""


def test_a_lost_executor_changes_no_row(tenon, on_spark):
    """Rows are partitioned by a random key. If a repeated task drew other keys, rows would be lost or doubled."""
    tenon.write("numbers", "".join(f"{number}\n" for number in range(100000)))
    tenon.write("killer.sh", KILLER)
    tenon.write(
        "s.pig",
        """a = LOAD 'numbers' AS (n:int); keyed = FOREACH a GENERATE n, (int) (RANDOM() * 1000) AS k;
        g = FOREACH (GROUP keyed BY k) GENERATE COUNT(keyed) AS size, SUM(keyed.n) AS total;
        s = STREAM g THROUGH `sh killer.sh`; STORE s INTO 'out';""",
    )
    on_spark(
        """tenon run s.pig --cluster "$MASTER" --tasks 8 --spark-conf spark.shuffle.io.maxRetries=0 \
          --spark-conf spark.scheduler.minRegisteredResourcesRatio=1 --spark-conf spark.cores.max=2
        grep -q "Lost executor" "$TMPDIR"/tenon-spark-*.log
        grep -q FetchFailed "$TMPDIR"/tenon-spark-*.log"""
    )
    rows = [map(int, line.split()) for part in tenon.folder.glob("out/part*") for line in part.open()]
    assert [sum(column) for column in zip(*rows, strict=True)] == [100000, sum(range(100000))]


def test_a_join_from_s3_to_parquet_on_s3(tenon, on_spark):
    needs_module("remote")
    if not (CONDA / "minio").exists():
        cannot_run("./dev test fetches MinIO only where micromamba, mamba or conda is installed")
    tenon("generate", "all", ".", "--scale", "0.01", "--quoted")
    listed = on_spark(
        """for name in items orders; do tenon export $name.csv -o "$REMOTE/$name.csv"; done
        tenon join "$REMOTE/items.csv" "$REMOTE/orders.csv" --on order_id --full --memory 256M \
          --cluster "$MASTER" --tasks 3 -o "$REMOTE/out.parquet"
        tenon join items.csv orders.csv --on order_id --full -o here.csv
        tenon diff here.csv "$REMOTE/out.parquet" >&2
        tenon run -e "ls $REMOTE/; ls $REMOTE/out.parquet" """,
        "s3",
    )
    assert "_SUCCESS" in listed
    assert "part-00002.parquet" in listed
    assert ".tenon-" not in listed


def test_ctrl_c_stops_spark_and_leaves_nothing(tenon, on_spark):
    tenon.write("numbers", "1\n")
    tenon.write("wait.sh", "echo $$ >pid; mv pid started; exec sleep 300")
    on_spark(
        """set -m
        tenon run -e "a = LOAD 'numbers'; s = STREAM a THROUGH \\`sh wait.sh\\`; STORE s INTO 'out';" \
          --cluster "$MASTER" &
        until [[ -e started ]]; do kill -0 $! && sleep 0.2 || exit 1; done
        kill -INT $!
        wait $! || [[ $? == 130 ]]
        timeout 20 bash -c 'while grep -qs sleep "/proc/$(<started)/cmdline"; do sleep 0.2; done'"""
    )
    assert not (tenon.folder / "out").exists()
