import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import sklearn

import fourfold

pytestmark = pytest.mark.slow
EXPECTED_FAILURES = {
    "test_classification": {
        # These compare a warning's last sentence.
        "test_classification_report_zero_division_warning[warn]",
        "test_prf_warnings",
        "test_recall_warnings[warn]",
        "test_precision_warnings[warn]",
        "test_fscore_warnings[warn]",
        # This expects a sum of huge integer weights to overflow to -2.
        "test_confusion_matrix_dtype",
    },
    "test_ranking": set(),
}


@pytest.mark.parametrize("module", EXPECTED_FAILURES)
def test_scikit_learns_tests_pass_with_ours_swapped_in(tmp_path, module):
    path = Path(sklearn.__file__).parent / "metrics" / "tests" / f"{module}.py"
    # The plugin, and the same copy of fourfold that this process tests.
    folders = [Path(__file__).parent, Path(fourfold.__file__).parent.parent]
    settings = {
        "FOURFOLD_OUTCOMES": str(tmp_path / "outcomes"),
        "PYTHONPATH": os.pathsep.join(map(str, folders)),
    }
    flags = ["-q", "-p", "swap", "-p", "no:cacheprovider", "-c", os.devnull, "--rootdir", tmp_path]
    subprocess.run(
        [sys.executable, "-m", "pytest", path, *flags], env=os.environ | settings, cwd=tmp_path
    )
    outcomes = json.loads((tmp_path / "outcomes").read_text())
    failed = {name.rpartition("::")[2] for name, passed in outcomes.items() if not passed}
    assert len(outcomes) > 80
    assert failed == EXPECTED_FAILURES[module]
