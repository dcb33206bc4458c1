"""What `batch.export_colmap` writes, and what COLMAP makes of it."""

import os
import shutil
import sqlite3
import subprocess

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import pixmoor
from pixmoor import batch

pytestmark = pytest.mark.usefixtures("quick_device")
IMAGE_IDS = 2147483647  # COLMAP numbers a pair by first * this + second.


@pytest.fixture
def images(views, tmp_path):
    return shutil.copytree(views[0].parent, tmp_path / "images")


@pytest.fixture
def colmap(tmp_path):
    """Runs a command on a database, and returns that."""
    program = os.environ.get("PIXMOOR_TEST_COLMAP") or shutil.which("colmap")
    if not program:
        pytest.skip("COLMAP is neither on the path nor named by PIXMOOR_TEST_COLMAP")

    def run(command, database, *flags):
        path = tmp_path / database
        usage = subprocess.run([program, command, "-h"], capture_output=True, text=True, check=False)
        on_cpu = [f"{word}=0" for word in (usage.stdout + usage.stderr).split() if word.endswith(".use_gpu")]
        subprocess.run([program, command, "--database_path", path, *flags, *on_cpu], check=True, timeout=300)
        return sqlite3.connect(path)

    return run


def table(database, name, dtype):
    """The arrays of a table of images, by their names."""
    query = f"select name, rows, cols, data from {name} join images using (image_id)"
    return {
        key: numpy.frombuffer(data, dtype).reshape(rows, cols)
        for key, rows, cols, data in database.execute(query)
    }


def read_matches(path):
    blocks = [block.splitlines() for block in path.read_text().split("\n\n") if block]
    return {
        tuple(head.split()): [[int(word) for word in line.split()] for line in rest] for head, *rest in blocks
    }


def test_colmap_imports_and_verifies_all(colmap, images, views, tmp_path):
    (images / "deep").mkdir()
    (images / views[2].name).rename(images / "deep/c.png")
    assert not batch.export_colmap(images, tmp_path / "out").failed
    colmap("feature_importer", "a.db", "--image_path", images, "--import_path", tmp_path / "out/features")
    database = colmap(
        "matches_importer", "a.db", "--match_list_path", tmp_path / "out/matches.txt", "--match_type", "raw"
    )
    names = dict(database.execute("select image_id, name from images"))
    features = {name: pixmoor.sift(pixmoor.read_image(images / name)) for name in names.values()}
    assert len(features) == 3
    for name, found in features.items():
        places = numpy.array(found.keypoints[["x", "y"]].tolist())
        assert_allclose(table(database, "keypoints", "float32")[name][:, :2], places + 0.5, atol=1e-4)
        assert_array_equal(table(database, "descriptors", "uint8")[name], found.descriptors)
    stored = database.execute("select pair_id, data from matches").fetchall()
    assert len(stored) == 3
    for pair, data in stored:
        first, second = (names[one] for one in divmod(pair, IMAGE_IDS))
        rows = numpy.frombuffer(data or b"", "uint32").reshape(-1, 2)[:, :: 1 if first < second else -1]
        expected = pixmoor.match(
            *(features[name] for name in sorted([first, second])), cross_check=True
        ).read()
        assert list(map(tuple, rows.tolist())) == expected[["query", "train"]].tolist()
    shares = database.execute(
        "select 1.0 * two_view_geometries.rows / matches.rows from two_view_geometries join matches "
        "using (pair_id) where matches.rows > 30"
    ).fetchall()
    assert len(shares) >= 2 and min(shares)[0] > 0.8


def test_keypoints_are_where_colmap_finds_its_own(colmap, views, tmp_path):
    """This holds the half pixel, the scale and the angle to COLMAP's, for each way that a camera is held."""
    (tmp_path / "images").mkdir()
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.open(views[0]).save(tmp_path / f"images/{orientation}.jpg", exif=exif, quality=95)
    batch.export_colmap(tmp_path / "images", tmp_path / "out", pairs=[])
    flags = "--image_path", tmp_path / "images"
    ours = table(
        colmap("feature_importer", "a.db", *flags, "--import_path", tmp_path / "out/features"),
        "keypoints",
        "float32",
    )
    theirs = table(colmap("feature_extractor", "b.db", *flags), "keypoints", "float32")
    assert len(ours) == 8
    for name, rows in ours.items():
        distances = numpy.linalg.norm(rows[:, None, :2] - theirs[name][:, :2], axis=2)
        is_shared = distances.min(axis=1) < 1
        mine, twins = rows[is_shared], theirs[name][distances.argmin(axis=1)[is_shared]]
        assert is_shared.mean() > 0.5, name
        assert_allclose(numpy.median(mine[:, :2] - twins[:, :2], axis=0), 0, atol=0.05, err_msg=name)
        # The first column of the affine shape is the scale, turned by the angle.
        change = (mine[:, 2] + 1j * mine[:, 4]) / (twins[:, 2] + 1j * twins[:, 4])
        assert numpy.median(abs(change)) == pytest.approx(1, abs=0.15), name
        assert numpy.median(abs(numpy.angle(change))) < 0.2, name


def test_pairs_are_chosen_and_bad_pictures_are_left_out(images, views, tmp_path):
    a, b, c = (view.name for view in views)
    shutil.copy(views[0], images / "with space.png")
    (images / "z.png").write_bytes(b"")
    for pairs, expected in [
        (None, [(a, b), (a, c), (b, c)]),
        (1, [(a, b), (b, c)]),
        ([(c, a), (a, c)], [(a, c)]),
    ]:
        report = batch.export_colmap(images, tmp_path / "out", pairs=pairs, kind="orb")
        assert [one.source.name for one in report.failed] == ["with space.png", "z.png"]
        assert list(read_matches(tmp_path / "out/matches.txt")) == expected
    assert "space" in report.failed[0].error
    rows = numpy.loadtxt(tmp_path / f"out/features/{a}.txt", skiprows=1)
    assert rows.shape == (len(pixmoor.orb(pixmoor.read_image(views[0]))), 132) and not rows[:, 4:].any()
    for options, text in [
        ({"pairs": [(a, "no.png")]}, "no.png"),
        ({"pairs": 0}, "`pairs`"),
        ({"ratio": 2}, "ratio"),
    ]:
        with pytest.raises(pixmoor.InputError, match=text):
            batch.export_colmap(images, tmp_path / "never", **options)
    assert not (tmp_path / "never").exists()


def test_more_pictures_than_a_block(views, tmp_path):
    (tmp_path / "images").mkdir()
    image = pixmoor.read_image(views[0])
    for number in range(19):
        pixmoor.write_image(tmp_path / f"images/{number:02}.png", image[:90, 4 * number :][:, :120])
    batch.export_colmap(tmp_path / "images", tmp_path / "out")
    matches = read_matches(tmp_path / "out/matches.txt")
    assert len(matches) == 19 * 18 // 2
    first, second = (batch.load_features(tmp_path / f"out/features/{n}.png.npz") for n in (14, 17))
    expected = pixmoor.match(first, second, cross_check=True).read()
    assert len(expected) > 5 and matches["14.png", "17.png"] == list(
        map(list, expected[["query", "train"]].tolist())
    )
