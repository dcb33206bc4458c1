"""Checks pixmoor's oblique planes against VTK's, and times it beside VTK and SimpleITK, in one run.

Needs vtk and SimpleITK. FOLDER holds dicom/ct-hip and dicom/mr-oblique, or other series with even gaps.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK
from peers import Comparison, median_ms, parse_options, run_process, show
from vtkmodules.util import numpy_support
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkImagingCore import vtkImageReslice

NORMALS = ("0.3,0.4,0.8", "1,0.2,-0.3", "-0.5,1,0.45")


def read_series(folder: Path) -> Any:
    reader = SimpleITK.ImageSeriesReader()
    reader.SetFileNames(reader.GetGDCMSeriesFileNames(str(folder)))
    return reader.Execute()


def make_reslicer(image: Any, plane: dict[str, Any]) -> Any:
    """For the plane of a `dicom render` report. VTK works along the volume's own axes."""
    volume = vtkImageData()
    volume.SetDimensions(image.GetSize())
    volume.SetSpacing(image.GetSpacing())
    volume.GetPointData().SetScalars(
        numpy_support.numpy_to_vtk(SimpleITK.GetArrayFromImage(image).ravel(), deep=True)
    )
    to_volume = np.reshape(image.GetDirection(), (3, 3)).T
    right, down = to_volume @ plane["right"], to_volume @ plane["down"]
    last, pixel = plane["width"] - 1, plane["pixel_mm"]
    reslicer = vtkImageReslice()
    reslicer.SetInputData(volume)
    reslicer.SetInterpolationModeToLinear()
    reslicer.SetResliceAxesDirectionCosines(*right, *down, *np.cross(right, down))
    reslicer.SetResliceAxesOrigin(*to_volume @ np.subtract(plane["centre"], image.GetOrigin()))
    reslicer.SetOutputSpacing(pixel, pixel, 1)
    reslicer.SetOutputOrigin(-last / 2 * pixel, -last / 2 * pixel, 0)
    reslicer.SetOutputExtent(0, last, 0, last, 0, 0)
    return reslicer


class DicomComparison(Comparison):
    def render(self, series: Path, device: str, *flags: str) -> tuple[dict[str, Any], Any]:
        picture, report = self.scratch / "plane.png", self.scratch / "report.json"
        common = ["--view", "oblique", "--device", device, "-o", str(picture), "--report", str(report)]
        run_process([self.options.pixmoor, "dicom", "render", str(series), *common, *flags])
        return json.loads(report.read_text()), SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(picture))

    def agreement(self, series: Path, device: str) -> None:
        image = SimpleITK.Cast(read_series(series), SimpleITK.sitkFloat32)
        differences = []
        for normal in NORMALS:
            plane, ours = self.render(series, device, f"--normal={normal}", "--window=200,600")
            reslicer = make_reslicer(image, plane)
            reslicer.SetBackgroundLevel(-1e6)
            reslicer.Update()
            values = numpy_support.vtk_to_numpy(reslicer.GetOutput().GetPointData().GetScalars())
            theirs = np.round(255 * np.clip((values - 199.5) / 599 + 0.5, 0, 1))
            differences.append(np.abs(theirs - ours.ravel()))
        print(
            f"{series.name}, {device}: oblique planes differ from VTK's by at most {np.max(differences):.0f}"
        )
        if np.max(differences) > 1:
            sys.exit(f"{np.count_nonzero(np.array(differences) > 1)} pixels differ by more than a level")

    def planes(self, series: Path) -> None:
        """VTK only samples, and writes the voxels' own type, as it does most quickly."""
        source = read_series(series)
        size = np.array([512, 512, 200])
        spacing = np.multiply(source.GetSpacing(), np.subtract(source.GetSize(), 1)) / (size - 1)
        image = SimpleITK.Resample(
            source,
            size.tolist(),
            outputOrigin=source.GetOrigin(),
            outputSpacing=spacing.tolist(),
            outputDirection=source.GetDirection(),
            outputPixelType=SimpleITK.sitkInt16,
        )
        reslicers = []
        # Those of the benchmark.
        for normal in ("0.212,-0.283,0.936", "-0.068,0.951,0.303", "-0.975,-0.127,0.181"):
            flags = [f"--normal={normal}", "--size=1024", f"--pixel-mm={spacing[0] / 2}"]
            reslicers.append(make_reslicer(image, self.render(series, "cpu", *flags)[0]))

        def three_planes() -> None:
            for reslicer in reslicers:
                reslicer.Modified()
                reslicer.Update()

        show("mpr_3x1024, cpu", self.bench("mpr_3x1024", "cpu"), "VTK", median_ms(three_planes, 30), "ms")


def main() -> None:
    options = parse_options(__doc__)
    hip = Path(options.folder, "dicom/ct-hip")
    with tempfile.TemporaryDirectory() as scratch:
        comparison = DicomComparison(options, Path(scratch))
        comparison.planes(hip)
        for device in options.devices:
            theirs = median_ms(lambda: read_series(hip), options.runs)
            show(f"dicom_load, {device}", comparison.bench("dicom_load", device), "SimpleITK", theirs, "ms")
            for series in (hip, Path(options.folder, "dicom/mr-oblique")):
                comparison.agreement(series, device)


if __name__ == "__main__":
    main()
