import shutil
import unicodedata
import zipfile

import pytest
from PIL import Image

from cliplab import load_folder
from cliplab.data import folder as folder_module
from cliplab.data import images
from cliplab.tables import TableError

CLEAN = "file,label,group\na.png,aiguille fêlée,v1\nb.png,plate,v1\nç.JPG,plate,v2\n"
SAVED_AS = {
    "clean": CLEAN.encode(),
    "Excel UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel, Western Europe": CLEAN.replace(",", ";").encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "pasted spaces": CLEAN.replace(" ", "\xa0 ").encode(),
    "old Mac": CLEAN.replace("\n", "\r").encode(),
    "title and empty rows": ("My labels,,\n,,\n" + CLEAN.replace("\n", "\n,,\n\n")).encode(),
    "other headers": CLEAN.replace("file,label,group", "File Name, CLASS ,Sample").encode(),
    "longer header": CLEAN.replace("group", "Vial no.").encode(),
    "other case": CLEAN.replace("b.png", "B.PNG").encode(),
    "no extensions": CLEAN.replace(".png", "").replace(".JPG", "").encode(),
    "Windows paths": CLEAN.replace("a.png", r"C:\Users\me\a.png").encode(),
}


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        (["Needle/a.PNG", "needle/b.TIF", "晶体/é.Jpeg"], ["Needle", "needle", "晶体"]),
        (["CO2/1.png", "Co2/2.png"], ["CO2", "Co2"]),
        (["control/1.png", "test/2.png"], ["control", "test"]),
        (["invalid/s1/1.png", "valid/s2/2.png"], ["invalid", "valid"]),
        (["train/control/1.png", "train/test/2.png", "val/x.png"], ["control", "test", ""]),
        (["all/gel/1.png", "all/oil/1.png", "all/x.png"], ["gel", "oil", ""]),
        (["100_1.png", "100_2.png", "200_1.png"], ["100", "100", "200"]),
        (["a_1.png", "a_2.png", "b.png", "c.png", "d.png"], [""] * 5),
        (["all/test/oil/1.png", "all/train/gel/1.png"], ["oil", "gel"]),
        (["gel/1.png", "loose.png", "oil/1.png"], ["gel", "", "oil"]),
        (["gel/1.png", "gel/2.png"], ["gel", "gel"]),
        (["x/gel_1.png", "x/gel_b.png", "x/oil-3.png"], ["gel", "gel", "oil"]),
        (["DSC_1.jpg", "IMG_1.jpg", "IMG_2.jpg"], ["", "", ""]),
        (["MOF-5 (1).png", "MOF-5 (2).png", "MOF-74 (1).png"], ["MOF-5", "MOF-5", "MOF-74"]),
        (["cat.png", "dog.png"], ["", ""]),
    ],
)
def test_labels_from_folders_and_prefixes(folder, names, labels):
    data = load_folder(folder(*names))
    assert (data.names, data.labels.tolist()) == (names, labels)


def test_choosing_where_labels_come_from(folder, tmp_path):
    root = folder("mon/gel_1.png", "tue/oil_1.png")
    (tmp_path / "key.csv").write_text("file,label\ngel_1,x\n")
    choices = {"prefix": ["gel", "oil"], "none": ["", ""], tmp_path / "key.csv": ["x", ""]}
    for how, labels in choices.items():
        assert load_folder(root, how).labels.tolist() == labels
    with pytest.raises(TableError, match="must be"):
        load_folder(root, "prefixes")


def test_the_origin_of_labels_and_groups_is_printed(folder, capsys):
    root = folder("needle/v1/a.png", "needle/v2/b.png")
    for table, said in [
        ("file,habit\na,x", "needle/v1/a.png is 'v1'"),
        ("file,habit\na,x", "data.csv: it was not used for labels"),
        ("file,label,flask\na,x,1", 'no column "group", only file, label, flask'),
        ("file,label,Sample ID\na,x,1\nb,x,", '"Sample ID" gives the groups, but is empty in 1'),
    ]:
        (root / "data.csv").write_text(table)
        load_folder(root)
        assert said in capsys.readouterr().out


def test_every_class_is_counted_and_none_lost_in_silence(folder, capsys):
    root = folder("Gel/1.png", "gel/1.png", "gel/2.png", "oil/1.png", "loose.png")
    (root / "oil/1.png").write_bytes(b"")
    (root / "salt").mkdir()
    load_folder(root)
    printed = capsys.readouterr().out
    assert "Classes: no label (1), Gel (1), gel (2)." in printed
    for warning in ("Gel and gel are different", "class oil could", "salt/: it is an empty folder"):
        assert warning in printed


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_a_guessed_alphabet_is_mentioned(folder, capsys, encoding):
    root = folder("a.png", "b.png")
    (root / "labels.csv").write_text("file;label\na.png;игла\nb.png;пластина", encoding=encoding)
    assert load_folder(root).labels.tolist() == ["игла", "пластина"]
    assert ("guessed" in capsys.readouterr().out) == (encoding == "cp1251")


def test_only_new_or_changed_images_are_decoded(folder, empty_cache, monkeypatch):
    root = folder("a.png", "b.png")
    load_folder(root)
    (root / "b.png").write_bytes(b"damaged")
    decoded, decode = [], images._decode
    monkeypatch.setattr(
        images, "_decode", lambda data, **k: decoded.append(data) or decode(data, **k)
    )
    assert (load_folder(root).names, decoded) == (["a.png"], [b"damaged"])


def test_a_row_for_a_deleted_image_labels_no_other(folder):
    root = folder("day1/1.png", "day2/2.png")
    (root / "labels.csv").write_text("file,label\nday2/1.png,gel\nD:/x/day2/2.png,oil")
    data = load_folder(root)
    assert (data.labels.tolist(), list(data.skipped)) == (["", "oil"], ["day2/1.png"])


def test_groups(folder):
    names = "gel/a_tile1_rot0.png gel/a_tile2.png gel/b.png oil/v1/1.png oil/v1/2.png"
    groups = load_folder(folder(*names.split())).groups
    assert groups.tolist() == ["gel/a", "gel/a", "gel/b.png", "oil/v1", "oil/v1"]


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_csv_as_spreadsheets_save_it(folder, form):
    root = folder("a.png", "b.png", unicodedata.normalize("NFD", "ç.JPG"))
    (root / "Sheet1.CSV").write_bytes(SAVED_AS[form])
    data = load_folder(root)
    assert data.labels.tolist() == ["aiguille fêlée", "plate", "plate"]
    assert (data.groups.tolist(), data.skipped) == (["v1", "v1", "v2"], {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\n1.png,gel", "line 2: 1.png could be a/1.png or b/1.png"),
        ("file,label\na/1.png,gel\n\na/1.png,oil", "line 4: a/1.png is both gel and oil"),
        ('file,label\na/1.png,"gel\nb/1.png,oil', "line 3: unexpected end"),
        ("file,label\na/1.png,1,4-dioxane", "line 2 has more cells than the header"),
        ("a/1.png,gel", 'no header row.*column "file"'),
        ("PK\x03\x04", "save it as CSV"),
    ],
)
def test_an_ambiguous_csv_names_the_cause(folder, text, message):
    root = folder("a/1.png", "b/1.png")
    (root / "labels.csv").write_text(text)
    with pytest.raises(TableError, match=message):
        load_folder(root)


@pytest.mark.parametrize("zipped", [False, True])
def test_clutter_is_ignored_and_every_unreadable_file_listed(folder, tmp_path, capsys, zipped):
    root = folder("gel/é.png", "oil/1.png", "__MACOSX/gel/1.png", "gel/._é.png")
    for name in (".DS_Store", "oil/Thumbs.db", "oil/empty.png", "scan.czi"):
        (root / name).touch()
    (root / "gel/cut.png").write_bytes((root / "oil/1.png").read_bytes()[:300])
    (root / "labels.csv").write_text("file,label\né,gel\n1,oil\ngone.png,oil", encoding="utf-8")
    data = load_folder(shutil.make_archive(root, "zip", tmp_path, "mine") if zipped else root)
    assert (data.names, data.labels.tolist()) == (["gel/é.png", "oil/1.png"], ["gel", "oil"])
    assert sorted(data.skipped) == ["gel/cut.png", "gone.png", "oil/empty.png", "scan.czi"]
    printed = capsys.readouterr().out
    assert all(name in printed for name in data.skipped)
    assert data.images[0].size == (60, 40)
    assert not any(isinstance(source, Image.Image) for source in data.images.sources)


def test_a_zip_that_does_not_flag_its_utf8_names(folder, tmp_path):
    with zipfile.ZipFile(tmp_path / "mac.zip", "w") as archive:
        archive.write(folder("a.png") / "a.png", "caf??.png")
    path = tmp_path / "mac.zip"
    path.write_bytes(path.read_bytes().replace(b"caf??", "café".encode()))
    assert load_folder(path).names == ["café.png"]


def test_what_is_no_folder_of_images(folder, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError, match=r"no folder .*absent"):
        load_folder(tmp_path / "absent")
    with pytest.raises(ValueError, match="no readable"):
        load_folder(tmp_path)
    root = folder("a.png", "b.png")
    (root / "loop").symlink_to(root)
    assert len(load_folder(root)) == 2
    with pytest.raises(ValueError, match="neither a folder nor a complete zip"):
        load_folder(root / "a.png")
    monkeypatch.setattr(folder_module, "MAX_FILES", 1)
    with pytest.raises(ValueError, match="more than 1 files"):
        load_folder(root)


def test_classes_spelt_alike_get_one_warning_and_their_files_none(folder, capsys):
    root = folder("oil/1.png", "oil/2_tile1.png", "o il/1.png", "o il/2_tile1.png")
    load_folder(root)
    said = capsys.readouterr().out
    assert said.count("are different") == said.count("are different classes") == 1
    (root / "labels.csv").write_text("file,label,group\noil/1.png,a,S1\no il/1.png,b,s1\n")
    load_folder(root)
    assert "S1 and s1 are different groups" in capsys.readouterr().out
