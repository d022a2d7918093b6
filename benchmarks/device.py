"""Times tensors on a GPU beside torchmetrics. `--device cpu` runs the same code without one."""

import argparse

import numpy as np
import torch
from torchmetrics.functional import classification

import fourfold as ff
from benchmarks.speed import report
from fourfold.inputs import _tensors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--rows", type=int, default=100_000_000)
    given = parser.parse_args()
    _tensors.DEVICES.add(torch.device(given.device).type)
    torch.manual_seed(0)
    actual = (torch.rand(given.rows, device=given.device) < 0.1).long()
    score = (torch.randn(given.rows, device=given.device) + 1.5 * actual).sigmoid()
    kind, guess = torch.randint(20, (2, given.rows), device=given.device)
    workloads = {
        "AUC of float32 scores": (
            lambda: ff.evaluate(actual, y_score=score)["roc_auc"].value,
            lambda: classification.binary_auroc(score, actual).item(),
        ),
        "A matrix of 20 classes": (
            lambda: ff.evaluate(kind, guess).confusion.matrix,
            lambda: classification.multiclass_confusion_matrix(guess, kind, 20).cpu().numpy(),
        ),
    }
    for name, (ours, theirs) in workloads.items():
        np.testing.assert_allclose(ours(), theirs(), rtol=1e-4)
        print(f"{name}, {given.rows:,} rows on {given.device}")
        report({"fourfold": ours, "torchmetrics": theirs}, runs=7)


if __name__ == "__main__":
    main()
