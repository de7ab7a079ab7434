"""A classifier to keep: fit it to a labelled set, save it, and label tomorrow's images."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cliplab.data.folder import load_folder
from cliplab.data.imageset import ImageSet
from cliplab.model.embedding import Pictures, embed_images
from cliplab.model.pretrained import CLIP, describe_model
from cliplab.study.classifier_file import Record, read_classifier, write_classifier
from cliplab.study.examples import Examples, examples_of
from cliplab.study.familiarity import distance_to_nearest, usual_reach
from cliplab.study.folds import groups_per_class, untested
from cliplab.study.probe import Probe, cross_predict, tuned_probe
from cliplab.study.scores import score
from cliplab.study.words import Descriptions, describe, probe_from_words

ROUNDING = 1e-3  # one image's embeddings, made on two machines, are closer than this


@dataclass(frozen=True, eq=False)
class Classifier:
    """A probe, the embeddings of the images that it knows, and a record of how they were made."""

    probe: Probe
    known: np.ndarray
    record: Record

    def __repr__(self) -> str:
        return self.record.summary

    def predict(self, images: Pictures) -> pd.DataFrame:
        """Label a folder, a zip, a set of images, a list of them, or just one.

        Each row has the ``file``, its ``label`` and that label's ``probability``. ``unfamiliar``
        marks an image unlike any that was learned from. ``label_next`` is 1 for the image most
        worth labelling by hand: unfamiliar ones come first, then the closest calls.
        """
        data = _as_set(images, self.record.scale)
        if data.scale and not self.record.scale:
            print("These images have more than 8 bits, and those it learned from did not.")
        elif data.scale not in (None, self.record.scale):
            print(f"Using the brightness scale that it learned with, {self.record.scale}.")
        pictures = data.images.with_scale(self.record.scale)
        embeds = embed_images(pictures, self.record.model, self.record.fit)
        probabilities = self.probe.probabilities(embeds)
        second, first = np.sort(probabilities)[:, -2:].T
        unfamiliar = distance_to_nearest(embeds, self.known) > self.record.reach + ROUNDING
        if unfamiliar.any():
            print(
                f"Unlike any image that it learned from: {unfamiliar.sum()} of {len(data)}. "
                "Check the labels of those by eye."
            )
        queue = np.lexsort((first - second, ~unfamiliar, data.labels != ""))
        return pd.DataFrame(
            {
                "file": data.names,
                "label": self.probe.predict(embeds),
                "probability": first.astype(float).round(3),
                "unfamiliar": unfamiliar,
                "label_next": np.argsort(queue) + 1,
            }
        )

    def save(self, path: str | Path) -> None:
        """Write one file, such as ``"vials.safetensors"``, for `load_classifier`."""
        write_classifier(
            path, self.record, weights=self.probe.weights, bias=self.probe.bias, known=self.known
        )


def fit_classifier(
    image_set: ImageSet,
    model: str = CLIP.name,
    fit: str = "crop",
    descriptions: Descriptions | None = None,
) -> Classifier:
    """Fit a linear probe to the labelled images, tuned and tested on groups that it has not seen.

    ``model`` and ``fit`` are as in `embed_images`. ``descriptions`` puts each label into words,
    as in ``{"oil": "a photo of oily droplets"}``. Until two classes have labelled images, the
    classifier goes by those words alone.
    """
    examples = examples_of(image_set, model, fit)
    sentences = describe(examples.labels, descriptions)
    if len(sentences) < 2:
        raise ValueError(
            f"{untested(examples.labels, examples.groups)} Or describe two or more classes: "
            'descriptions={"oil": "a photo of oily droplets", "solid": "a photo of crystals"}.'
        )
    if len(set(examples.labels)) < 2:
        probe, known = probe_from_words(sentences, model), embed_images(image_set, model, fit)
        groups, summary = image_set.groups, _words_summary(sentences)
    else:
        probe = tuned_probe(examples.embeds, examples.labels, examples.groups)
        known, groups, summary = examples.embeds, examples.groups, _summary(examples, sentences)
    record = Record(
        model=model,
        revision=describe_model(model).revision,
        fit=fit,
        scale=image_set.scale,
        descriptions={name: sentences[name] for name in probe.classes.tolist()},
        C=probe.C,
        reach=usual_reach(known, groups),
        summary=summary,
    )
    return Classifier(probe, known, record)


def load_classifier(path: str | Path) -> Classifier:
    """Open a file that `Classifier.save` wrote."""
    record, arrays = read_classifier(path)
    classes = np.array(list(record.descriptions))
    probe = Probe(classes, arrays["weights"], arrays["bias"], record.C)
    return Classifier(probe, arrays["known"], record)


def _as_set(images: Pictures, scale: tuple[float, float] | None) -> ImageSet:
    if isinstance(images, ImageSet):
        return images
    if isinstance(images, str | Path):
        path = Path(images).expanduser()
        if not path.is_file() or path.suffix.lower() == ".zip":
            return load_folder(path, labels="none", scale=scale)
    return ImageSet.from_images(images, scale=scale)


def _words_summary(sentences: dict[str, list[str]]) -> str:
    return (
        f"A classifier of {', '.join(sentences)}, from their descriptions alone.\n"
        "It is untested. Label some images of each class, and fit it again."
    )


def _summary(examples: Examples, sentences: dict[str, list[str]]) -> str:
    labels, groups = examples.labels, examples.groups
    classes = groups_per_class(labels, groups)
    lines = [
        f"A classifier of {', '.join(classes)}, "
        f"from {len(labels):,} images in {len(set(groups)):,} groups."
    ]
    predicted, _ = cross_predict(examples.embeds, labels, groups)
    if (tested := predicted != "").any():
        result = score(labels[tested], predicted[tested], groups[tested])
        chance = 1 / len(set(labels[tested]))
        lines.append(f"Balanced accuracy on unseen groups: {result}. Chance is {chance:.2f}.")
    if absent := sorted(sentences.keys() - classes):
        lines.append(f"Not learned, for want of labelled images: {', '.join(absent)}.")
    return "\n".join(filter(None, [*lines, untested(labels, groups)]))
