"""Runs the tests of the Python package, from its source, in the Python that has the libraries which it serves."""

from pathlib import Path

from conftest import PROGRAM, needs_module

ROOT = Path(__file__).parents[2]


def test_the_package(peer_python, monkeypatch):
    needs_module("columnar")
    monkeypatch.setenv("TENON_PROGRAM", PROGRAM)
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    arguments = ["-q", "-p", "no:cacheprovider", str(ROOT / "tests" / "python")]
    assert " passed" in peer_python(f"import sys, pytest; sys.exit(pytest.main({arguments}))")
