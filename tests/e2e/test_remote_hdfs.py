"""WebHDFS, against a NameNode and a DataNode. Run it as: tests/servers/hdfs pytest-3 tests/e2e/test_remote_hdfs.py"""

import json
import os
import uuid
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest
from faulty_proxy import Proxy, new_tls

pytest.register_assert_rewrite("remote_cases")
from remote_cases import ZONES, RemoteCases, needs_network_of_its_own  # noqa: E402

SERVER = urlsplit(os.environ.get("REMOTE", "")).netloc


@pytest.fixture
def proxy():
    needs_network_of_its_own("hdfs")
    with Proxy(SERVER) as proxy:
        yield proxy


@pytest.fixture
def place(proxy):
    return f"webhdfs://{proxy.address}/{uuid.uuid4().hex}"


def ask_server(url, operation, method="GET"):
    with urlopen(Request(f"http://{SERVER}/webhdfs/v1{urlsplit(url).path}?op={operation}", method=method)) as answer:
        return json.loads(answer.read() or "{}")


class TestWebHdfs(RemoteCases):
    @staticmethod
    def is_data(request):
        return "op=OPEN" in request.target and "namenoderpcaddress" in request.target

    @staticmethod
    def is_commit(request):
        return "op=RENAME" in request.target

    def leftovers(self, tenon, place):
        above = ask_server("/", "LISTSTATUS")["FileStatuses"]["FileStatus"]
        return self.names(tenon, place) + [one["pathSuffix"] for one in above if one["pathSuffix"].startswith(".tenon")]

    def replace_directly(self, tenon, local, url, proxy):
        tenon("export", local, "-o", url.replace(proxy.address, SERVER))

    def test_a_listing_tells_all_about_its_files(self, tenon, place, proxy):
        for number in range(30):
            tenon.write(f"many/{number}.csv", f"n\n{number}\n")
        tenon("-e", f"fs -put many {place}")
        proxy.requests.clear()
        assert tenon("export", place, "--select", "sum(n) as n").lines == ["n", "435"]
        assert sum(map(self.is_data, proxy.requests)) == 30
        assert sum("GETFILESTATUS" in request.target for request in proxy.requests) < 35  # one follows each read

    def test_a_replaced_file_keeps_its_permissions_and_has_its_user(self, tenon, place, monkeypatch):
        self.put(tenon, f"{place}/b.csv", "")
        ask_server(f"{place}/b.csv", "SETPERMISSION&permission=600", "PUT")
        monkeypatch.setenv("HADOOP_USER_NAME", "ann")
        tenon("export", tenon.write("b.csv", ZONES), "-o", f"{place}/b.csv")
        status = ask_server(f"{place}/b.csv", "GETFILESTATUS")["FileStatus"]
        assert (status["permission"], status["owner"]) == ("600", "ann")

    def test_a_name_that_the_datanode_would_change_is_refused(self, tenon, place):
        export = ["export", tenon.write("a.csv", "id,day\n1,1/2\n"), "--partition-by", "day", "-o", f"{place}/t"]
        assert "changes a name" in tenon(*export, status=2).err
        tenon("-e", f"mkdir {place}")
        assert self.leftovers(tenon, place) == []

    def test_a_rename_that_answers_false_is_a_failure(self, tenon, place, proxy):
        self.put(tenon, f"{place}/b.csv", ZONES)
        proxy.fault = lambda request: (200, {}, b'{"boolean":false}') if self.is_commit(request) else None
        for name in ["b.csv", "new.csv"]:
            assert (
                "cannot move" in tenon("export", tenon.write("a.csv", "x\n1\n"), "-o", f"{place}/{name}", status=2).err
            )
        assert tenon("export", place).out == ZONES
        assert self.leftovers(tenon, place) == ["b.csv"]

    def test_over_tls(self, tenon, place, monkeypatch):
        monkeypatch.setenv("CURL_CA_BUNDLE", str(tenon.folder / "cert"))
        with Proxy(SERVER, new_tls(tenon.folder)) as secure:
            url = f"swebhdfs://{secure.address}{urlsplit(place).path}/b.csv"
            self.put(tenon, url, ZONES)
            assert tenon("export", url).out == ZONES

    def test_a_token_is_sent_and_never_shown(self, tenon, place, proxy):
        refusal = {"RemoteException": {"exception": "InvalidToken", "message": "SECRETTOKEN has expired"}}
        proxy.fault = lambda request: (403, {}, json.dumps(refusal).encode())
        error = tenon("export", f"{place}/part-?.csv?delegation=SECRETTOKEN", status=2).err
        assert proxy.requests[0].target.endswith("part-%3F.csv?op=GETFILESTATUS&delegation=SECRETTOKEN")
        assert "InvalidToken" in error
        assert "SECRETTOKEN" not in error
