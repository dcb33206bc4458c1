import numpy
import pytest
from dicom_writer_test import write_ball
from numpy.testing import assert_allclose, assert_array_equal

import pixmoor


def test_a_series_loads_and_is_measured(device, ball, tmp_path):
    stages = set()
    [series] = pixmoor.find_dicom_series(ball, progress=lambda stage, done: stages.add(stage))
    volume = series.load(progress=lambda stage, done: stages.add(stage))
    assert stages == {"scan", "decode"} and volume.device == device
    assert series.export(tmp_path / "ball.npy") == []
    assert_array_equal(volume.voxels.numpy() - 1024.0, numpy.load(tmp_path / "ball.npy"))
    assert_array_equal(volume.slice(12), series.read_slice(12))
    assert_allclose(volume.probe(numpy.array([[4, 0, 0], [-20, 0, 0], [99, 0, 0]])), [1000, -1000, numpy.nan])
    inside = pixmoor.Roi("ellipsoid", (4, 0, 0), (5, 0, 0), (0, 5, 0), (0, 0, 5))
    values = volume.statistics(inside)
    assert (values.mean, values.deviation) == (1000, 0)
    assert volume.histogram((0, 1500), 2, inside) == [0, values.count]
    assert volume.extract(inside).voxels.shape[1] < 15
    assert len(series.load_time_points()) == 1


def test_a_series_gives_its_values_affine_and_tags(ball):
    [series] = pixmoor.find_dicom_series(ball)
    values = series.values()
    assert (values.shape, values.dtype, series.unit) == ((24, 49, 49), "float32", "HU")
    assert_array_equal(series.affine @ (28, 24, 12, 1), (4, 0, 0, 1))
    assert (values[12, 24, 28], values[0, 0, 0]) == (1000, -1000)
    for identify, name in [(False, "(hidden)"), (True, "Secret^Name")]:
        tags = {tag.keyword: tag.value for tag in series.tags(identify_patient=identify)}
        assert (tags["Rows"], tags["PatientName"]) == ("49", name)
    with pytest.raises(pixmoor.InputError, match="PET"):
        series.in_suv()


def test_a_series_faults_are_raised_as_warnings(tmp_path):
    [series] = pixmoor.find_dicom_series(write_ball(tmp_path, [0, 1, 2, 4, 5]))
    for read in (series.values, series.load, lambda: series.export(tmp_path / "a.npy")):
        with pytest.warns(pixmoor.PixmoorWarning) as raised:
            read()
        assert any("1 slice is missing" in str(warning.message) for warning in raised)
    with pytest.raises(pixmoor.InputError, match="evenly"):
        _ = series.affine


def test_a_networks_mask_is_measured(device, ball, tmp_path):
    [series] = pixmoor.find_dicom_series(ball)
    mask = (series.values() == 1000).astype("uint8")
    header = "NRRD0004\ntype: uint8\nsizes: 49 49 24\nencoding: raw\n\n"
    (tmp_path / "mask.nrrd").write_bytes(header.encode() + mask.tobytes())
    [segment] = series.read_segments(tmp_path / "mask.nrrd")
    assert_array_equal(segment.mask(series.time_points[0].layout), mask)
    found = segment.statistics(series.load())
    assert (segment.name, found.count, found.min) == ("label 1", mask.sum(), 1000)


def test_planes_of_an_array(device):
    z, y, x = numpy.indices((4, 6, 8), "float32")
    volume = pixmoor.Volume(x + 10 * y + 100 * z, spacing=(1, 1, 2))
    plane = pixmoor.Plane((3.5, 2.5, 3), width=8, height=6)
    assert_allclose(pixmoor.reslice(volume, plane), (x + 10 * y)[0] + 150, atol=1e-3)
    both = pixmoor.reslice(volume, [plane, plane.replace(centre=(3.5, 2.5, 4))])
    assert_allclose(both.numpy()[:, 0, 0], [150, 200], atol=1e-3)

    display = pixmoor.DisplayOptions(window=pixmoor.ValueWindow(277.5, 255))
    picture = pixmoor.render_plane(volume, plane, display).numpy()
    assert_allclose(picture[..., 1], (x + 10 * y)[0], atol=0.51)
    before = picture.copy()
    mask = pixmoor.Volume(x > 3, volume.layout)
    red = pixmoor.DisplayOptions(nearest=True, window=pixmoor.ValueWindow(0.5, 1), colour_map="red")
    pixmoor.overlay_plane(mask, plane, red, 1, picture)
    assert_array_equal(picture[:, :4], before[:, :4])
    assert_array_equal(picture[:, 4:, 0], 255)

    volume.append(numpy.full((6, 8), 7, "float32"), pixmoor.Slice((0, 0, 8)))
    assert volume.voxels.shape == (5, 6, 8) and volume.probe([(1, 1, 8)]) == pytest.approx(7)


def test_rays(device, ball):
    volume = pixmoor.find_dicom_series(ball)[0].load()
    camera = pixmoor.fit_plane(volume.layout, pixmoor.CORONAL, 32, 32)
    caster = pixmoor.RayCaster(volume, "bone")
    picture = caster.render(camera).numpy()
    assert picture[16, 18, 0] > 100 and picture[1, 1, 0] == 0
    assert caster.render(camera, clips=[pixmoor.Clip((-20, 0, 0), (1, 0, 0))]).numpy()[..., :3].max() == 0
    with pytest.raises(pixmoor.InputError, match="marrow"):
        caster.set_transfer("marrow")
