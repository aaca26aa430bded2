"""S3, against MinIO. Run it as: tests/servers/s3 pytest-3 tests/e2e/test_remote_s3.py"""

import os
import re
import subprocess
import uuid
from urllib.parse import urlsplit

import pytest
from faulty_proxy import Proxy, new_tls

pytest.register_assert_rewrite("remote_cases")
from remote_cases import ZONES, RemoteCases, needs_network_of_its_own, once_each  # noqa: E402

SERVER = os.environ.get("AWS_ENDPOINT_URL", "")
KEY = os.environ.get("AWS_ACCESS_KEY_ID")
SECRET = os.environ.get("AWS_SECRET_ACCESS_KEY")


@pytest.fixture
def proxy(monkeypatch):
    needs_network_of_its_own("s3")
    with Proxy(urlsplit(SERVER).netloc) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{proxy.address}")
        yield proxy


@pytest.fixture
def place(proxy):
    return f"s3://bucket/{uuid.uuid4().hex}"


def ask_server(target, *options):
    signing = [
        "--aws-sigv4",
        "aws:amz:us-east-1:s3",
        "-u",
        f"{KEY}:{SECRET}",
        "-H",
        "x-amz-content-sha256: UNSIGNED-PAYLOAD",
    ]
    return subprocess.run(
        ["curl", "-sSf", *signing, *options, SERVER + target], capture_output=True, text=True, check=True
    ).stdout


class TestS3(RemoteCases):
    @staticmethod
    def is_data(request):
        return request.method == "GET" and "?" not in request.target

    @staticmethod
    def is_commit(request):
        return request.method == "POST" and "uploadId" in request.target

    def leftovers(self, tenon, place):
        prefix = place.removeprefix("s3://bucket/")
        answers = ask_server(f"/bucket?prefix={prefix}") + ask_server("/bucket?uploads=")
        return re.findall(f"<Key>{prefix}/(.*?)</Key>", answers)

    def replace_directly(self, tenon, local, url, proxy):
        tenon("export", local, "-o", url, env=os.environ | {"AWS_ENDPOINT_URL": SERVER})

    def test_an_unfinished_upload_counts_as_a_leftover(self, tenon, place):
        ask_server(place.removeprefix("s3:/") + "/open?uploads=", "-X", "POST")
        assert self.leftovers(tenon, place) == ["open"]

    def test_a_percent_is_no_escape(self, tenon, place):
        text = "id,day\n1,1/2\n2,100%\n"
        tenon("export", tenon.write("a.csv", text), "--partition-by", "day", "-o", place)
        assert tenon("export", place, "--hive").out == text

    def test_many_folders_are_listed_in_a_few_pages(self, tenon, place, proxy):
        tenon.write("a.csv", "id,day\n" + "".join(f"{day},{day}\n" for day in range(1100)))
        tenon("export", "a.csv", "--partition-by", "day", "-o", place)
        assert len(proxy.requests) < 1120
        for pattern in ["", "/day=*/*.csv"]:
            proxy.requests.clear()
            assert tenon("export", place + pattern, "--select", "sum(id) as n").lines == ["n", "604450"]
            assert sum(map(self.is_data, proxy.requests)) < 1110
            assert sum(not self.is_data(request) for request in proxy.requests) < 15

    def test_a_folder_whose_commit_fails_is_taken_back(self, tenon, place, proxy):
        proxy.fault = lambda request: (403,) if "south" in request.target else None
        tenon("export", tenon.write("a.csv", ZONES), "--partition-by", "zone", "-o", place, status=2)
        assert any("north" in request.target for request in proxy.requests)
        assert self.leftovers(tenon, place) == []

    def test_credentials_from_a_profile(self, tenon, place, monkeypatch):
        self.put(tenon, f"{place}/b.csv", ZONES)
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
        assert "check the credentials" in tenon("export", f"{place}/b.csv", status=2).err
        profile = tenon.write("credentials", f"[work]\naws_access_key_id={KEY}\naws_secret_access_key={SECRET}\n")
        monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(profile))
        monkeypatch.setenv("AWS_PROFILE", "work")
        assert tenon("export", place.replace("s3:", "s3a:") + "/b.csv").out == ZONES

    def test_keys_in_the_url_work_and_never_show(self, tenon, place, monkeypatch):
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-and-also-secret")
        error = tenon("export", f"{place}/b.csv", status=2).err
        assert "SignatureDoesNotMatch" in error
        assert "wrong-and-also-secret" not in error
        url = place.replace("//", f"//{KEY}:{SECRET}@")
        shown = tenon("export", tenon.write("b.csv", ZONES), "-o", f"{url}/b.csv").err
        shown += tenon("export", f"{url}/c.csv", status=2).err
        script = f"a = LOAD '{url}/*.csv' USING PigStorage(',', '-tagPath'); DUMP a; ls {url}; STORE a INTO '{url}';"
        result = tenon("-e", script, status=2)
        assert f"({place}/b.csv,1,north)" in result.lines
        assert "made-up" not in shown + result.out + result.err

    def test_the_region_is_the_buckets(self, tenon, place, proxy):
        self.put(tenon, f"{place}/b.csv", ZONES)
        proxy.requests.clear()
        proxy.fault = once_each((301, {"x-amz-bucket-region": "eu-north-1"}))
        assert tenon("export", f"{place}/b.csv").out == ZONES
        assert "/eu-north-1/s3/" in {k.lower(): v for k, v in proxy.requests[-1].headers.items()}["authorization"]

    def test_over_tls(self, tenon, place, monkeypatch):
        with Proxy(urlsplit(SERVER).netloc, new_tls(tenon.folder)) as secure:
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://{secure.address}")
            assert "AWS_CA_BUNDLE" in tenon("export", f"{place}/b.csv", status=2).err
            monkeypatch.setenv("AWS_CA_BUNDLE", str(tenon.folder / "cert"))
            self.put(tenon, f"{place}/b.csv", ZONES)
            assert tenon("export", place).out == ZONES

    def test_slips_in_the_address(self, tenon, place, monkeypatch):
        assert "NoSuchBucket" in tenon("export", "s3://bucker/b.csv", status=2).err
        assert "names no bucket" in tenon("export", "s3:///b.csv", status=2).err
        monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
        assert "AWS_ENDPOINT_URL" in tenon("export", f"{place}/b.csv", status=2).err
