"""Small made-up files, as tools and people save predictions. `cases/cases.json` gives each a
command and one of

- `right`: the cells and measures that it must give;
- `refused`: exit status 2, with this in the message;
- `named`: a refusal, a remark or a finding that has this in it;
- `finding`: a finding of this code.
"""

import json
from pathlib import Path

import pytest

from tests.helpers import figures, run

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "cases.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_case(case, monkeypatch):
    monkeypatch.chdir(FOLDER)
    done = run(case["command"] + " --json")
    findings = json.loads(done.stdout)["findings"] if done.exit_code == 0 else []
    if "refused" in case:
        assert done.exit_code == 2
        assert case["refused"] in done.stderr
    elif "named" in case:
        assert case["named"] in done.stderr + json.dumps(findings)
    elif "finding" in case:
        assert case["finding"] in [one["code"] for one in findings]
    else:
        assert figures(done, *case["right"]) == pytest.approx([*case["right"].values()], abs=1e-6)
