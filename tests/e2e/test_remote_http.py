"""Files on a web server. Run it as: tests/servers/loopback pytest-3 tests/e2e/test_remote_http.py"""

import base64
import contextlib
import gzip
import re
import zlib

import pytest
from faulty_proxy import new_tls, serving
from remote_cases import ZONES, interrupted, needs_network_of_its_own, table_of


class Site:
    """Serves `files`. Its `style` is "ranges", "no validator", "no ranges", "chunked" or "no length"."""

    def __init__(self):
        self.files = {}
        self.redirects = {}
        self.style = "ranges"
        self.requests = []
        self.sent_bytes = 0
        self.before = lambda client: None  # It returns True if it has answered, or "cut" to halve the answer.

    def handle(self, client):
        self.requests.append((client.path, client.headers.get("Authorization")))
        fault = self.before(client)
        name = client.path.split("?")[0]
        if fault is True:
            return None
        if name in self.redirects:
            return client.answer(302, {"Location": self.redirects[name]}, b"moved")
        body = self.files.get(client.path, self.files.get(name))
        if body is None:
            return client.answer(404)
        status, headers = 200, {} if self.style == "no validator" else {"ETag": f'"{zlib.crc32(body)}"'}
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", client.headers.get("Range", ""))
        if wanted and self.style in ("ranges", "no validator"):
            first, last = int(wanted[1]), min(int(wanted[2]), len(body) - 1)
            if first > last:
                return client.answer(416)
            status, headers["Content-Range"], body = 206, f"bytes {first}-{last}/{len(body)}", body[first : last + 1]
        headers["Content-Length"] = None if self.style in ("chunked", "no length") else len(body)
        if self.style == "chunked":
            headers["Transfer-Encoding"], body = "chunked", b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        self.sent_bytes += len(body)
        client.answer(status, headers, body[: len(body) // 2] if fault == "cut" else body)
        return client.drop() if fault == "cut" or self.style == "no length" else None


@contextlib.contextmanager
def new_site(tls=None):
    needs_network_of_its_own("loopback")
    site = Site()
    with serving(lambda client: site.handle(client), tls) as address:
        site.url = f"{'https' if tls else 'http'}://{address}"
        yield site


@pytest.fixture
def site():
    with new_site() as site:
        yield site


@pytest.mark.parametrize("style", ["ranges", "no validator", "no ranges", "chunked", "no length"])
def test_each_style_of_server_sends_a_file_once(tenon, site, style):
    text = table_of(6)
    site.style = style
    site.files = {"/a.csv": text.encode(), "/b.tsv.gz": gzip.compress(b"id\tn\n00000007\tseven\n"), "/empty.csv": b""}
    assert tenon("export", f"{site.url}/a.csv").out == text
    assert site.sent_bytes < len(text) + 100
    assert len(site.requests) <= {"ranges": 6, "no validator": 2}.get(style, 1)
    joined = tenon("join", f"{site.url}/b.tsv.gz?x=1.csv#top", f"{site.url}/a.csv", "--on", "id", "--select", "n")
    assert joined.lines == ["n", "seven"]
    assert "is empty" in tenon("export", f"{site.url}/empty.csv", status=2).err


def test_urls_that_differ_only_in_their_query_are_different_files(tenon, site):
    site.files = {"/t?id=1": b"id,a\n1,x\n", "/t?id=2": b"id,b\n1,y\n", "/t": b"id,c\n1,z\n"}
    urls = [f"{site.url}/t{query}" for query in ["?id=1", "?id=2", ""]]
    assert tenon("join", *urls, "--on", "id").lines == ["id,a,b,c", "1,x,y,z"]


def test_a_key_that_is_a_url_stays_as_it_is(tenon):
    tenon("load", "t", tenon.write("t.csv", "url,n\nhttp://u:p@host/?q=1,1\n"), "--key", "url")
    assert tenon("get", "@t", "http://u:p@host/?q=1").lines[1] == "http://u:p@host/?q=1,1"


def test_a_redirect_to_another_server_takes_no_password_along(tenon, site):
    with new_site() as other:
        other.files["/real%20name"] = ZONES.encode()
        site.redirects = {"/a%20b.csv": f"{other.url}/real%20name", "/loop": "/loop", "/local": "file:///etc/passwd"}
        assert tenon("export", site.url.replace("//", "//ann:p%40ss@") + "/a b.csv").out == ZONES
        assert {user for _, user in site.requests} == {"Basic " + base64.b64encode(b"ann:p@ss").decode()}
        assert {user for _, user in other.requests} == {None}
    assert "redirects" in tenon("export", f"{site.url}/loop", status=2).err
    assert "file" in tenon("export", f"{site.url}/local", status=2).err


def test_no_secret_shows(tenon, site):
    site.files["/a.csv"] = b"id,zone\n1,north\n2,too,many\n"
    url = site.url.replace("//", "//ann:SECRET/1@") + "/a.csv?Signature=SECRET2"
    missing = url.replace("a.csv", "b.csv")
    script = f"a = LOAD '{url}' USING PigStorage(',', '-tagPath'); DUMP a; EXPLAIN a; STORE a INTO '{url}';"
    results = [
        tenon("export", url, status=2),
        tenon("export", missing, status=2),
        tenon("export", url, url, status=2),
        tenon(url, status=2),
        tenon("export", url, f"--output={url}", status=2),
        tenon("export", url.replace("http", "ftp"), status=2),
        tenon("join", url, url, "--on", "id", "--explain"),
        tenon("join", url, url, "--on", "id", "--rejects", "rejects.csv", "--stats", "stats.json"),
        tenon("load", "a", url, "--key", "id", "--rejects", "rejects2.csv"),
        tenon("describe", "@a"),
        tenon("-e", script, status=2),
        tenon("-e", f"a = LOAD '{url}' USING", status=2),
        tenon("-p", f"in={missing}", "-e", "a = LOAD '$in'; DUMP a;", status=2),
        tenon("--mount", f"/data={missing}", "-e", "cat /data/x", status=2),
    ]
    assert site.requests[0][0] == "/a.csv?Signature=SECRET2"
    assert f"{site.url}/a.csv" in results[9].out
    assert [result for result in results if "SECRET" in result.out + result.err] == []
    assert [path for path in tenon.folder.rglob("*") if path.is_file() and b"SECRET" in path.read_bytes()] == []


@pytest.mark.parametrize("style", ["ranges", "no ranges", "chunked"])
def test_a_dropped_download_goes_on_unless_the_file_has_changed(tenon, site, style):
    text = table_of(3)
    site.style = style
    site.files["/a.csv"] = text.encode()
    faults = iter(["cut", "busy", "cut", None, "cut"])
    site.before = lambda client: (client.answer(503) or True) if (fault := next(faults, None)) == "busy" else fault
    assert tenon("export", f"{site.url}/a.csv").out == text

    def change_after_the_first(client):
        if len(site.requests) == 1:
            return None if style == "ranges" else "cut"
        site.files["/a.csv"] = table_of(3, seed=2).encode()
        return None

    site.requests.clear()
    site.before = change_after_the_first
    assert "changed while it was being read" in tenon("export", f"{site.url}/a.csv", status=2).err


def test_refusals(tenon, site):
    assert "No such file" in tenon("export", f"{site.url}/a.csv", status=2).err
    assert "only reads" in tenon("export", tenon.write("b.csv", ZONES), "-o", f"{site.url}/b.csv", status=2).err
    assert "on this machine" in tenon("load", "b", "b.csv", "--store", "s3://bucket/store", status=2).err
    assert "tried 3 times" in tenon("export", "http://127.0.0.1:9/a.csv", status=2).err
    site.requests.clear()
    site.before = lambda client: client.answer(403) or True
    assert "status 403" in tenon("export", f"{site.url}/a.csv", status=2).err
    assert len(site.requests) == 1


def test_ctrl_c_ends_the_wait_for_a_silent_server(tenon, site):
    site.before = lambda client: True
    interrupted(tenon, "export", f"{site.url}/a.csv", feed="", until=lambda: site.requests)


def test_https_needs_a_trusted_certificate_and_stays_https(tenon, site, monkeypatch):
    monkeypatch.delenv("CURL_CA_BUNDLE", raising=False)
    with new_site(new_tls(tenon.folder)) as secure:
        secure.files["/b.csv"] = site.files["/b.csv"] = ZONES.encode()
        secure.redirects["/plain.csv"] = f"{site.url}/b.csv"
        assert "SSL_CERT_FILE" in tenon("export", f"{secure.url}/b.csv", status=2).err
        monkeypatch.setenv("SSL_CERT_FILE", str(tenon.folder / "cert"))
        assert tenon("export", f"{secure.url}/b.csv").out == ZONES
        tenon("export", f"{secure.url}/plain.csv", status=2)
        assert site.requests == []
