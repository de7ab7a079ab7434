"""How well CLIP, the chat model and the two together sort real figure panels.

    python benchmarks/panels.py FOLDER [--most N] [--answers FILE]

FOLDER holds the panels and their labels.csv. Wording and threshold come from seven papers, and the
scores from the other eight. The classifiers are scored on each part. The first run asks about 200
questions, or fewer with --most; later runs read the saved replies.
"""

import argparse
import contextlib
import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold

import cliplab
from cliplab import chat
from cliplab.data.imageset import ImageSet
from cliplab.files import cache_dir

DEVELOPMENT = ("4c05987", "c4tc02707h", "c5cp01912e", "c7ra07722j", "c7ra11291b", "c8ra02622j")
DEVELOPMENT += ("6.0001614",)
DEVELOPMENT_PANELS = 15  # of each kind, at most
NAMES = {
    "structure": "molecular structure",
    "energy": "reaction energy profile",
    "schematic": "schematic diagram",
    "plot": "scatter plot or line chart",
    "spectrum": "spectrum with peaks",
    "micrograph": "microscope image",
}
KINDS = {name: f"a figure showing a {name}" for name in NAMES.values()}
THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
DRAWS = 10


def both_opinions(panels: pd.DataFrame, answers: Path) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        for path in panels["path"]:
            shutil.copy(path, folder)
        table = chat.mine_figures(folder, KINDS, threshold=1, answers=answers).to_frame()
    truth = {path.name: kind for path, kind in zip(panels["path"], panels["kind"], strict=True)}
    return table.assign(truth=table["file"].map(truth))


def cascade(table: pd.DataFrame, threshold: float) -> float:
    verdict = table["kind"].where(table["clip_confidence"] <= threshold, table["clip_kind"])
    return balanced_accuracy_score(table["truth"], verdict)


def few_labels(panels: pd.DataFrame, model: str, labels: int, seed: int) -> pd.Series:
    """Every panel is predicted by a classifier that saw a few panels of other papers."""
    predicted = pd.Series("", panels.index)
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=seed)
    for train, test in folds.split(panels, panels["kind"], panels["group"]):
        few = panels.iloc[train].sample(frac=1, random_state=seed).groupby("kind").head(labels)
        examples = ImageSet.from_images(few["path"], few["kind"], few["group"])
        with contextlib.redirect_stdout(io.StringIO()):
            classifier = cliplab.fit_classifier(examples, model, "pad")
            predicted.iloc[test] = classifier.predict(list(panels["path"].iloc[test]))["label"]
    return predicted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--answers", type=Path, default=cache_dir("panel_answers.jsonl"))
    parser.add_argument("--most", type=int, default=1000, help="test panels of each kind")
    options = parser.parse_args()
    options.answers.parent.mkdir(parents=True, exist_ok=True)
    panels = pd.read_csv(options.folder / "labels.csv")
    panels["path"] = [options.folder / file for file in panels["file"]]
    panels["kind"] = panels["label"].map(NAMES)

    is_development = panels["group"].str.endswith(DEVELOPMENT)
    shuffled = panels[is_development].sample(frac=1, random_state=0)
    development = both_opinions(shuffled.groupby("kind").head(DEVELOPMENT_PANELS), options.answers)
    scores = {each: round(cascade(development, each), 3) for each in (0, *THRESHOLDS, 1)}
    threshold = max(THRESHOLDS, key=scores.__getitem__)
    print(f"Development, {len(development)} panels, by threshold: {scores}", flush=True)

    others = panels[~is_development].sample(frac=1, random_state=0)
    test = both_opinions(others.groupby("kind").head(options.most), options.answers)
    print(f"Balanced accuracy on {len(test)} panels of other papers; chance is 0.17")
    print(f"  CLIP alone: {cascade(test, 0):.3f}")
    print(
        f"  {chat.connect().model} alone: {balanced_accuracy_score(test.truth, test.chat_kind):.3f}"
    )
    sent = (test["clip_confidence"] <= threshold).sum()
    print(
        f"  cascade at {threshold}: {cascade(test, threshold):.3f}, with {sent} calls", flush=True
    )

    print(f"Classifier, in folds by paper; mean and range of {DRAWS} draws of the labelled panels")
    for model in ("ViT-B/32", "siglip"):
        cliplab.embed_images(panels["path"], model, "pad")  # at once, so that the model loads once
        for labels in (5, 10):
            draws = [few_labels(panels, model, labels, seed) for seed in range(DRAWS)]
            for part, rows in [("development", is_development), ("other papers", ~is_development)]:
                found = [balanced_accuracy_score(panels.kind[rows], each[rows]) for each in draws]
                spread = f"{np.mean(found):.3f} ({min(found):.2f} to {max(found):.2f})"
                print(f"  {model}, {labels} labels a kind, {part}: {spread}", flush=True)


if __name__ == "__main__":
    main()
