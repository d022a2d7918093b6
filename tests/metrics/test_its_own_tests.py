import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sklearn

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("module", ["test_classification", "test_ranking"])
def test_scikit_learns_tests_pass_with_ours_swapped_in(tmp_path, module):
    path = Path(sklearn.__file__).parent / "metrics" / "tests" / f"{module}.py"
    settings = {
        "FOURFOLD_OUTCOMES": str(tmp_path / "outcomes"),
        "PYTHONPATH": str(Path(__file__).parent),
    }
    flags = ["-q", "-p", "swap", "-p", "no:cacheprovider", "-c", os.devnull, "--rootdir", tmp_path]
    subprocess.run(
        [sys.executable, "-m", "pytest", path, *flags], env=os.environ | settings, cwd=tmp_path
    )
    outcomes = json.loads((tmp_path / "outcomes").read_text())
    failed = [name for name, passed in outcomes.items() if not passed]
    assert len(outcomes) > 80
    assert len(failed) <= 0, failed
