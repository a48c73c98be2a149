"""Reruns the similarity paper's experiment: gradient boosting, three grids, two references."""

import json
from pathlib import Path

import polars as pl
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import train_test_split
from tabulate import tabulate

import kbengine

WBC = Path(__file__).resolve().parent.parent / "wbc"
GRIDS = {"gridex3": (3, 2), "gridex6": (3, 3), "gridex12": (7, 5)}
SEED = 0


def main() -> None:
    published = json.loads((WBC / "published.json").read_text("utf-8"))["similarity"]
    data = pl.read_csv(WBC / "data.csv").drop_nulls()
    train, test = train_test_split(data, train_size=0.75, random_state=SEED, stratify=data["class"])
    model = GradientBoostingClassifier(n_estimators=133, learning_rate=0.2033, random_state=SEED)
    model.fit(train.drop("class"), train["class"])
    rows = []
    for name, (bn, ct) in GRIDS.items():
        extractor = kbengine.GridEx(model, slices={"BN": bn, "CT": ct}, min_examples=1, seed=SEED)
        theory = extractor.fit(train.drop("class")).knowledge_base_
        accuracy = kbengine.score(theory, test, target="class").accuracy
        for reference, figures in published[name].items():
            found = kbengine.compare(theory, WBC / f"{reference}.pl", test, target="class")
            beside = [
                f"{getattr(found, metric):.2f} ({value:.2f})" for metric, value in figures.items()
            ]
            rows.append([f"{bn}×{ct}", f"{theory.size} ({name[6:]})", accuracy, reference, *beside])
    metrics = [metric.replace("_", "\n") for metric in published["gridex3"]["duch"]]
    print(f"On {len(test)} test rows: computed (published)\n")
    print(tabulate(rows, ["grid", "size", "accuracy", "reference", *metrics], floatfmt=".2f"))


if __name__ == "__main__":
    main()
