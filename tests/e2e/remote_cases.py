"""What S3 and HDFS must both do. test_remote_s3.py and test_remote_hdfs.py run it against their servers."""

import gzip
import itertools
import json
import os
import random
import signal
import subprocess
import time

from conftest import PROGRAM, cannot_run, needs_module

ZONES = "id,zone\n1,north\n2,south\n"


def needs_network_of_its_own(script):
    needs_module("remote")
    if not os.environ.get("TENON_ISOLATED") or (script != "loopback" and not os.environ.get("REMOTE")):
        cannot_run(f"run it under tests/servers/{script}, after ./dev test has fetched the servers")


def table_of(megabytes, seed=1):
    """Rows of 100 bytes that differ, so that bytes from a wrong place would show."""
    filler = random.Random(seed).randbytes(45).hex()
    return "id,v\n" + "".join(f"{row:08},{filler}\n" for row in range(megabytes * 10_000))


def once_each(*faults, when=lambda request: True):
    """Gives the faults to the first requests that qualify."""
    left = list(faults)
    return lambda request: left.pop(0) if left and when(request) else None


def interrupted(tenon, *arguments, feed, until):
    """Sends Ctrl-C to a job whose standard input has had `feed` and stays open, once `until()` is true."""
    with subprocess.Popen([PROGRAM, *arguments], cwd=tenon.folder, stdin=subprocess.PIPE) as job:
        job.stdin.write(feed.encode())
        job.stdin.flush()
        deadline = time.monotonic() + 60
        while not until():
            assert job.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=10) == -signal.SIGINT


class RemoteCases:
    """A subclass's file has the fixtures `proxy`, and `place`, which is a new folder behind that proxy."""

    @staticmethod
    def is_data(request):
        """Whether the request reads or writes the bytes of a file."""
        raise NotImplementedError

    @staticmethod
    def is_commit(request):
        raise NotImplementedError

    def leftovers(self, tenon, place):
        """Whatever the server holds for `place`, finished or not."""
        raise NotImplementedError

    @staticmethod
    def put(tenon, url, content):
        tenon("-e", f"cp '{tenon.write('to_put', content)}' '{url}'")

    @staticmethod
    def names(tenon, url):
        lines = tenon("-e", f"fs -lsr '{url}'").lines
        return [line.removeprefix(url + "/").split("<r 1>")[0] for line in lines if not line.endswith("<dir>")]

    def test_names_are_literal(self, tenon, place):
        tenon.write("b.csv", ZONES)
        names = ["a b+c.csv", "1&x=é#;.csv.gz", "day=1/it's.csv"]
        for name in names:
            tenon("export", "b.csv", "-o", f"{place}/{name}")
            assert tenon("export", f"{place}/{name}").out == ZONES
        assert self.names(tenon, place) == sorted(names)

    def test_every_output_of_a_join(self, tenon, place):
        self.put(tenon, f"{place}/a.csv", "id,n\n1,one\n3,three\n4,too,many\n")
        self.put(tenon, f"{place}/b.csv", ZONES)
        outputs = {"-o": "out.csv", "--left-unmatched": "left.csv", "--right-unmatched": "right.csv.gz"}
        outputs |= {"--rejects": "rejects.csv", "--stats": "stats.json"}
        flags = itertools.chain.from_iterable((flag, f"{place}/{name}") for flag, name in outputs.items())
        tenon("join", f"{place}/a.csv", f"{place}/b.csv", "--on", "id", *flags)
        tenon("-e", f"fs -get {place} got")
        got = tenon.folder / "got"
        assert (got / "out.csv").read_text() == "id,n,zone\n1,one,north\n"
        assert (got / "left.csv").read_text() == "id,n\n3,three\n"
        assert gzip.decompress((got / "right.csv.gz").read_bytes()) == b"id,zone\n2,south\n"
        assert "4,too,many" in (got / "rejects.csv").read_text()
        assert json.loads((got / "stats.json").read_text())

    def test_outputs_that_would_lose_data_are_refused(self, tenon, place):
        self.put(tenon, f"{place}/in/b.csv", ZONES)
        join = ["join", f"{place}/in", f"{place}/in/b.csv", "--on", "id"]
        assert "would replace the input" in tenon(*join, "--rejects", f"{place}/in//b.csv", status=2).err
        assert "two outputs" in tenon(*join, "-o", f"{place}/x", "--left-unmatched", f"{place}/./x", status=2).err
        assert "is a folder" in tenon(*join, "-o", f"{place}/in", status=2).err
        assert "a root" in tenon("-e", f"rmf {place.rsplit('/', 1)[0]}/", status=2).err
        assert self.leftovers(tenon, place) == ["in/b.csv"]

    def test_globs_and_folders(self, tenon, place):
        for name in ["a/1.csv", "a-b/2.csv", "a/deep/3.csv", "b/4.csv", "b/_SUCCESS", "b/.5.csv", "6.csv"]:
            tenon.write(f"tree/{name}", f"name\n{name}\n")
        tenon("-e", f"fs -put tree {place}")
        for pattern in ["", "/", "/*", "/*/?.csv", "/{a,b}", "/a*/*", "/*/4.csv", "/[ab]/deep/"]:
            assert tenon("export", place + pattern).out == tenon("export", "tree" + pattern).out
        assert "no file matches" in tenon("export", f"{place}/*.tsv", status=2).err
        assert f"did you mean '{place}/6.csv'" in tenon("export", f"{place}/6.cvs", status=2).err

    def test_scripts_and_file_commands(self, tenon, place):
        tenon.write("in", "1\ta\n")
        script = f"""mkdir {place}/empty; cd {place}; copyFromLocal in data/in; pwd;
            a = LOAD 'hdfs://name:9000/data/in'; STORE a INTO 'out'; exec;
            mv out moved; cat /user/me/moved; rm data; fs -rmdir empty; copyToLocal moved back"""
        mounts = ["--mount", f"hdfs://name:9000={place}", "--mount", f"/user/me={place}/"]
        assert tenon(*mounts, "-e", script).lines == [place, "1\ta"]
        assert self.names(tenon, place) == ["moved/_SUCCESS", "moved/part-m-00000"]
        assert (tenon.folder / "back/part-m-00000").read_text() == "1\ta\n"
        assert "already exists" in tenon("-e", f"a = LOAD 'in'; STORE a INTO '{place}/moved';", status=2).err
        assert "cannot remove" in tenon("-e", f"fs -rmdir {place}/moved", status=2).err

    def test_a_large_file_is_fetched_once_in_few_requests_side_by_side(self, tenon, place, proxy):
        text = table_of(40)
        tenon.write("a.csv", text)
        tenon.write("b.csv", "id\n00399999\n")
        tenon("export", "a.csv", "-o", f"{place}/a.csv")
        proxy.requests.clear()
        proxy.delay, proxy.most_at_once = 0.03, 0
        assert tenon("join", f"{place}/a.csv", "b.csv", "--on", "id", "--memory", "192M").lines[1] == text[-100:-1]
        reads = [request.answer_bytes for request in proxy.requests if self.is_data(request)]
        assert sum(reads) < 1.05 * len(text)
        assert len(reads) < 25
        assert proxy.most_at_once >= 4
        assert tenon("export", f"{place}/a.csv").out == text

    def test_a_load_fetches_its_input_once(self, tenon, place, proxy):
        text = table_of(30)
        self.put(tenon, f"{place}/a.csv", text)
        tenon("load", "a", f"{place}/a.csv", "--key", "id", "--memory", "192M")
        assert sum(request.answer_bytes for request in proxy.requests) < 1.05 * len(text)
        assert "already holds" in tenon("load", "a", tenon.write("a.csv", text), "--append", status=2).err

    def test_memory_holds(self, tenon, place):
        tenon.write("a.csv", table_of(100))
        assert tenon.peak_mib("export", "a.csv", "-o", f"{place}/a.csv", "--memory", "192M") <= 192
        join = ["join", f"{place}/a.csv", f"{place}/a.csv", "--on", "id", "-o", f"{place}/out.csv"]
        assert tenon.peak_mib(*join, "--memory", "192M") <= 192
        tenon("export", "a.csv", "-o", f"{place}/a.parquet")
        copy = ["export", f"{place}/a.parquet", "-o", f"{place}/b.parquet", "--threads", "2"]
        assert tenon.peak_mib(*copy, "--memory", "192M") <= 192
        assert "raise --memory" in tenon(*join, "--memory", "64M", status=2).err

    def test_passing_failures_change_nothing(self, tenon, place, proxy, monkeypatch):
        text = table_of(70)
        tenon.write("a.csv", text)
        proxy.fault = once_each(
            "half", None, "half", "503", "lose", "drop", when=lambda request: request.body_bytes > 1e6
        )
        tenon("export", "a.csv", "-o", f"{place}/a.csv")
        monkeypatch.setenv("TENON_REMOTE_TIMEOUT", "2")
        proxy.fault = once_each("503", None, "cut", None, "drop", "stall", "cut", "503", when=self.is_data)
        assert tenon("export", f"{place}/a.csv").out == text

    def test_every_request_may_fail_once(self, tenon, place, proxy):
        tenon.write("in", "1\ta\n")
        faults = itertools.cycle(["503", None, None, None, "drop", None, None, None, "cut", None, None, None])
        proxy.fault = lambda request: next(faults)
        script = f"a = LOAD 'in'; STORE a INTO '{place}/out'; exec; b = LOAD '{place}/out/part*'; DUMP b;"
        assert tenon("-e", script).lines == ["(1,a)"]

    def test_a_commit_whose_answer_is_lost(self, tenon, place, proxy):
        proxy.fault = once_each("lose", "lose", when=self.is_commit)
        tenon("export", tenon.write("b.csv", ZONES), "-o", f"{place}/b.csv")
        assert tenon("export", place).out == ZONES

    def test_a_lasting_failure_is_an_error(self, tenon, place, proxy, monkeypatch):
        self.put(tenon, f"{place}/b.csv", ZONES)
        monkeypatch.setenv("TENON_REMOTE_TIMEOUT", "1")
        for fault in ["503", "stall"]:
            proxy.fault = lambda request, fault=fault: fault if self.is_data(request) else None
            error = tenon("export", f"{place}/b.csv", status=2).err
            assert f"cannot read '{place}/b.csv'" in error
            assert "it was tried" in error

    def test_a_file_that_changes_is_an_error(self, tenon, place, proxy):
        self.put(tenon, f"{place}/a.csv", table_of(2))
        tenon.write("other.csv", table_of(2, seed=2))
        reads = itertools.count()

        def replace_at_third_read(request):
            if self.is_data(request) and next(reads) == 2:
                self.replace_directly(tenon, "other.csv", f"{place}/a.csv", proxy)

        proxy.fault = replace_at_third_read
        assert "changed while it was being read" in tenon("export", f"{place}/a.csv", status=2).err

    def replace_directly(self, tenon, local, url, proxy):
        """Writes without passing through the proxy."""
        raise NotImplementedError

    def test_a_failed_job_leaves_the_old_file_and_nothing_else(self, tenon, place):
        self.put(tenon, f"{place}/out.csv", ZONES)
        tenon.write("a.csv", table_of(40) + "1,too,many\n")
        tenon("export", "a.csv", "-o", f"{place}/out.csv", status=2)
        tenon("-e", f"a = LOAD 'a.csv' USING TenonFile(); STORE a INTO '{place}/new/out';", status=2)
        assert tenon("export", f"{place}/out.csv").out == ZONES
        assert self.leftovers(tenon, place) == ["out.csv"]

    def test_ctrl_c_aborts_an_upload_that_has_stalled(self, tenon, place, proxy):
        self.put(tenon, f"{place}/out.csv", ZONES)
        proxy.fault = lambda request: "stall" if request.body_bytes > 1e6 else None
        stalled = lambda: any(request.body_bytes > 1e6 for request in proxy.requests)  # noqa: E731
        interrupted(tenon, "export", "-", "-o", f"{place}/out.csv", feed=table_of(40), until=stalled)
        assert self.leftovers(tenon, place) == ["out.csv"]
        assert tenon("export", f"{place}/out.csv").out == ZONES

    def test_a_partitioned_folder_replaces_another(self, tenon, place):
        tenon("export", tenon.write("a.csv", ZONES), "--partition-by", "zone", "-o", f"{place}/t")
        tenon(
            "export", tenon.write("b.csv", "id,zone\n3,north\n4,west\n"), "--partition-by", "zone", "-o", f"{place}/t"
        )
        assert tenon("export", f"{place}/t", "--hive").out == "id,zone\n3,north\n4,west\n"
        assert len(self.leftovers(tenon, place)) == 3

    def test_of_parquet_only_the_wanted_columns_are_fetched(self, tenon, place, proxy):
        noise = random.Random(1)
        tenon.write("a.csv", "id,v\n" + "".join(f"{row},{noise.randbytes(50).hex()}\n" for row in range(200_000)))
        tenon("export", "a.csv", "-o", f"{place}/a.parquet")
        assert tenon("export", f"{place}/a.parquet").out == (tenon.folder / "a.csv").read_text()
        whole_bytes = sum(request.answer_bytes for request in proxy.requests)
        proxy.requests.clear()
        assert tenon("export", f"{place}/a.parquet", "--select", "max(id) as n").lines == ["n", "199999"]
        assert sum(request.answer_bytes for request in proxy.requests) < whole_bytes / 4

    def test_the_parts_of_a_clusters_tasks_become_one_folder(self, tenon, place):
        self.put(tenon, f"{place}/a.csv", table_of(1))
        tenon(
            "join",
            f"{place}/a.csv",
            f"{place}/a.csv",
            "--on",
            "id",
            "--semi",
            "--cluster",
            "in-process",
            "-o",
            f"{place}/out",
        )
        assert sorted(tenon("export", f"{place}/out").lines) == sorted(table_of(1).splitlines())
        assert "out/_SUCCESS" in self.leftovers(tenon, place)
        assert not any(".tenon" in name for name in self.leftovers(tenon, place))
