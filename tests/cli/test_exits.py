"""Only a failed requirement exits with 1, and an interrupted command leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from fourfold.cli._app import app

pytestmark = pytest.mark.skipif(os.name != "posix", reason="These use a shell and signals")
FOURFOLD = f"'{sys.executable}' -m fourfold"
COUNTS = "counts --tp 6 --fn 4 --fp 2 --tn 8"


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"{n % 2},{n % 2 + n / 50},{n // 2},{n // 4}" for n in range(80)]
    (tmp_path / "rows.csv").write_text("\n".join(["actual,score,patient,site", *lines]))


def shell(command):
    return subprocess.run(command, shell=True, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "status"),
    [
        (f"{COUNTS} >&-", 2),
        (f"{COUNTS} --require 'recall > 0.5' 2>&-", 0),
        (f"{COUNTS} --require 'recall > 0.7' 2>&-", 1),
        ("evaluate absent.csv 2>&-", 2),
    ],
)
def test_a_closed_stream(command, status):
    done = shell(f"{FOURFOLD} {command}")
    assert done.returncode == status
    assert "Traceback" not in done.stderr
    assert "Passed" not in done.stdout


@pytest.mark.slow
def test_an_unforeseen_error_exits_with_3():
    program = "from fourfold.cli import _app, _counts; _counts.evaluate = None; _app.main()"
    done = shell(f"'{sys.executable}' -c '{program}' {COUNTS}")
    assert done.returncode == 3
    assert "TypeError" in done.stderr


@pytest.mark.parametrize(
    "command",
    [
        "threshold rows.csv --maximize recall --at-least precision=0.6 --guarantee",
        "evaluate rows.csv --threshold 1 --confidence-level",
        "evaluate rows.csv --cluster patient --confidence-level",
        "compare rows.csv --score score --score site --confidence-level",
    ],
)
def test_a_confidence_next_to_1_is_refused(command):
    done = CliRunner().invoke(app, [*command.split(), "0.9999999999999999"])
    assert done.exit_code == 2
    assert "0.999999" in done.stderr


def test_a_repeated_flag_is_pointed_out():
    command = "evaluate rows.csv --cluster patient --cluster=site --measure roc_auc --measure ks"
    done = CliRunner().invoke(app, command.split())
    assert "in 20 clusters" in done.stdout
    warnings = [line for line in done.stderr.splitlines() if line.startswith("Warning")]
    assert warnings == ["Warning: --cluster is given 2 times. Only the last counts."]


@pytest.mark.slow
def test_sigterm_removes_the_copy_of_standard_input(tmp_path):
    (spool := tmp_path / "spool").mkdir()
    command, settings = [sys.executable, "-m", "fourfold", "evaluate", "-"], {"TMPDIR": str(spool)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | settings) as process:
        while not [x for x in spool.iterdir() if x.name.startswith(("tmp", "fourfold"))]:
            assert process.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not [*spool.iterdir()]


def test_a_file_may_be_named_like_an_office_lock_file(tmp_path):
    (tmp_path / "rows.csv").rename("~$a.csv")
    done = CliRunner().invoke(app, ["evaluate", "~$a.csv", "--table", "~$b.csv"])
    assert done.exit_code == 0
    assert "roc_auc" in (tmp_path / "~$b.csv").read_text()
