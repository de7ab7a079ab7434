import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from PIL import Image
from safetensors import safe_open

import cliplab
from cliplab import habits
from cliplab.data.imageset import ImageSet
from cliplab.study.classifier import fit_classifier, load_classifier

FORMAT_1 = Path(__file__).with_name("classifier_format_1.safetensors")
WORDS = {"A": "a picture of long thin needles", "B": ["hexagons", "flat hexagonal plates"]}


def crystals(seed, each):
    rng = np.random.default_rng(seed)
    scenes = [habits.Scene(habit, "blue", "large", 3) for habit in ("needle", "plate") * each]
    return ImageSet.from_images([habits.draw_scene(s, rng) for s in scenes], "AB" * each)


def test_a_file_of_format_1_opens_whole_and_labels_new_images():
    """The file holds `fit_classifier(crystals(0, 6), fit="pad", descriptions=WORDS)`."""
    classifier, new = load_classifier(FORMAT_1), crystals(1, 2)
    record = classifier.record
    assert (record.model, record.fit, record.scale) == ("ViT-B/32", "pad", None)
    assert record.descriptions["B"] == WORDS["B"] and "12 images" in repr(classifier)
    table = classifier.predict([*new.images, cliplab.photos.load_photos()[0][0]])
    assert table["label"][:4].tolist() == list("ABAB")
    assert table["unfamiliar"][4] and table["unfamiliar"].sum() <= 2


def test_without_labels_the_descriptions_decide(relabelled):
    data = relabelled(crystals(1, 2), [""] * 4)
    classifier = fit_classifier(data, fit="pad", descriptions=WORDS)
    assert "untested" in repr(classifier)
    assert classifier.predict(data)["label"].tolist() == list("ABAB")


@pytest.mark.usefixtures("quick_model")
class TestWithAQuickModel:
    def test_saving_changes_no_prediction(self, drawn_set, tmp_path):
        classifier, new = fit_classifier(drawn_set(), fit="tile"), drawn_set(2, seed=1)
        classifier.save(tmp_path / "kept" / "mine")
        loaded = load_classifier(tmp_path / "kept" / "mine")
        assert loaded.record == classifier.record
        pd.testing.assert_frame_equal(loaded.predict(new), classifier.predict(new), atol=2e-3)
        assert loaded.predict(new)["label"].tolist() == new.labels.tolist()

    def test_a_folder_a_zip_a_list_and_one_file(self, drawn_set, folder, tmp_path):
        classifier, root = fit_classifier(drawn_set(3)), folder("a.png", "sub/b.png")
        archive = shutil.make_archive(tmp_path / "mine", "zip", root)
        table = classifier.predict(str(root))
        assert table["file"].tolist() == ["a.png", "sub/b.png"]
        assert table.equals(classifier.predict(archive))
        for one in (root / "a.png", [root / "a.png"], Image.open(root / "a.png")):
            assert classifier.predict(one)["probability"].tolist() == [table["probability"][0]]
        with pytest.raises(FileNotFoundError, match="no folder"):
            classifier.predict(tmp_path / "typo")

    def test_tomorrows_counts_get_the_scale_of_the_training_set(self, tmp_path, capsys):
        rng = np.random.default_rng(0)
        for name, level in [("old/dim", 500), ("old/lit", 3000), ("new", 500)]:
            (tmp_path / name).mkdir(parents=True)
            for shot in range(4):
                counts = rng.normal(level, 100, (32, 32)).astype(np.uint16)
                Image.fromarray(counts).save(tmp_path / name / f"{shot}.tif")
        old, new = (cliplab.load_folder(tmp_path / name) for name in ("old", "new"))
        fit_classifier(old).save(tmp_path / "kept")
        classifier = load_classifier(tmp_path / "kept")
        assert classifier.record.scale == old.scale != new.scale
        for images in (tmp_path / "new", new, list((tmp_path / "new").iterdir())):
            assert set(classifier.predict(images)["label"]) == {"dim"}
        capsys.readouterr()
        classifier.predict(tmp_path / "new" / "0.tif")
        said = capsys.readouterr().out
        assert f"{old.scale[1]:.7g} is white" in said and "scale=" not in said

    def test_strangers_then_close_calls_are_labelled_next(self, drawn_set, capsys):
        classifier, new = fit_classifier(drawn_set()), drawn_set(2, seed=1)
        table = classifier.predict([*new.images, Image.new("RGB", (9, 9))])
        assert table["unfamiliar"][16] and table["unfamiliar"][:16].sum() <= 1
        assert "Unlike any image" in capsys.readouterr().out
        queue = table.sort_values("label_next")
        assert queue["unfamiliar"].is_monotonic_decreasing
        assert queue[~queue["unfamiliar"]]["probability"].is_monotonic_increasing

    def test_images_that_have_a_label_are_last_in_the_queue(self, drawn_set, relabelled):
        data = drawn_set(4)
        data = relabelled(data, ["", "", *data.labels[2:]])
        assert set(fit_classifier(data).predict(data)["label_next"][:2]) == {1, 2}

    @pytest.mark.parametrize(
        ("labels", "groups", "said"),
        [
            ("ab", "12", "each: a, b"),
            ("aabb", "1111", "each: a, b"),
            ("aabbc", "12345", "each: c."),
        ],
    )
    def test_what_cannot_be_tested_is_still_learned(self, picture, labels, groups, said):
        data = ImageSet.from_images(map(picture, range(len(labels))), labels, groups)
        classifier = fit_classifier(data)
        assert said in repr(classifier)
        assert ("Balanced accuracy" in repr(classifier)) == ("c" in labels)
        assert "".join(classifier.predict(data)["label"]) == labels

    @pytest.mark.parametrize(
        ("labels", "descriptions", "message"),
        [
            (["", ""], None, "have no labels"),
            ("aa", None, "only label is 'a'"),
            ("ab", {"A": "x", "b": "y"}, "description for 'A', but the labels are a, b"),
        ],
    )
    def test_plain_refusals(self, picture, labels, descriptions, message):
        data = ImageSet.from_images([picture(0), picture(1)], labels)
        with pytest.raises(ValueError, match=message):
            fit_classifier(data, descriptions=descriptions)

    def test_a_path_is_not_a_set(self):
        with pytest.raises(TypeError, match="load_folder"):
            fit_classifier("my images")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda whole: b"",
        lambda whole: whole[:-100],
        lambda whole: pickle.dumps({"weights": 1}),
        lambda whole: safetensors.numpy.save({"weights": np.zeros(2)}),
        lambda whole: whole.replace(b"pad", b"dap"),
    ],
)
def test_other_and_damaged_files_are_refused(tmp_path, spoil):
    (tmp_path / "file").write_bytes(spoil(FORMAT_1.read_bytes()))
    with pytest.raises(ValueError, match="file is not a classifier"):
        load_classifier(tmp_path / "file")


@pytest.mark.parametrize(
    ("key", "old", "new", "message"),
    [("format", "1", "2", "newer cliplab"), ("record", "a6f597", "000000", "other weights")],
)
def test_a_file_from_another_version_names_the_remedy(tmp_path, key, old, new, message):
    with safe_open(FORMAT_1, "numpy") as file:
        metadata = file.metadata()
    metadata[key] = metadata[key].replace(old, new)
    safetensors.numpy.save_file(safetensors.numpy.load_file(FORMAT_1), tmp_path / "f", metadata)
    with pytest.raises(ValueError, match=message):
        load_classifier(tmp_path / "f")
