"""Measures and methods as a reader would name them."""

_TITLES = {
    "recall": "Recall (sensitivity)",
    "precision": "Precision (PPV)",
    "npv": "Negative predictive value",
    "fnr": "False negative rate",
    "fpr": "False positive rate",
    "fdr": "False discovery rate",
    "flag_rate": "Share flagged",
    "fbeta": "F-beta",
    "mcc": "Matthews correlation",
    "kappa": "Cohen's kappa",
    "youden_j": "Youden's J",
    "lr_positive": "Positive likelihood ratio",
    "lr_negative": "Negative likelihood ratio",
    "roc_auc": "ROC AUC",
    "roc_auc_ovr": "ROC AUC, one against the rest",
    "roc_auc_ovo": "ROC AUC, one against one",
    "partial_auc": "Partial AUC",
    "ks": "Kolmogorov-Smirnov gap",
    "brier": "Brier score",
    "jaccard": "Jaccard index",
}
METHODS = {
    "wilson": "Wilson score interval",
    "koopman": "Koopman score interval",
    "mover": "Separate margins, squared and added",
    "propagated": "Wilson limits propagated through the formula",
    "delong": "DeLong",
    "delong_t": "DeLong with Obuchowski's allowance for clusters, on a t distribution",
    "delong_logit": "DeLong, on the logit scale",
    "delong_newcombe": "The outer limits of logit DeLong and Newcombe's score interval",
    "redrawn": "The curve redrawn at Wilson limits",
    "kolmogorov": "MOVER at the widest gap, with Kolmogorov's allowance",
    "agresti_coull": "Agresti-Coull",
    "linearized": "Score interval from each row's influence",
    "sandwich": "Wald, with a sandwich variance",
    "debiased": "Score interval from each row's influence, less the bias",
    "jackknife": "Jackknife score interval",
    "nadeau_bengio": "Corrected t over the folds, after Nadeau and Bengio",
    "mcnemar": "Newcombe's paired interval, with McNemar's mid-p test",
    "out_of_bag": "Resampling, judged on the rows left out",
    "drawn": "Quantiles over draws of each rate",
    "mean_of_limits": "The mean of the classes' own limits",
}


def title_of(key: str) -> str:
    name, bracket, parameters = key.partition("(")
    base, _, average = name.rpartition("_")
    if average in ("macro", "micro", "weighted") and name not in _TITLES:
        return f"{title_of(base).partition(' (')[0]}, {average}{bracket and ' ('}{parameters}"
    return f"{_TITLES.get(name, name.replace('_', ' ').capitalize())}{bracket and ' ('}{parameters}"
