using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>In patient millimetres: x runs to the patient's left, y to the back and z to the head.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct Vector3(double x, double y, double z)
{
    public double X = x, Y = y, Z = z;

    public static Vector3 Axial => new(0, 0, 1);
    public static Vector3 Coronal => new(0, 1, 0);
    public static Vector3 Sagittal => new(-1, 0, 0);
}

/// <summary>A grid of square pixels. Right and Down are at right angles, and of length 1.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct Plane
{
    public Vector3 Centre, Right, Down;
    public int Width, Height;
    public double PixelMm;
}

/// <summary>Images whose headers have been read. pixmoor is not a certified medical device.</summary>
public sealed class DicomSeries
{
    private DicomSeries(Handle dicom, int index)
    {
        (Dicom, Index) = (dicom, index);
        var info = new SeriesInfo();
        Check(pixmoor_dicom_describe(dicom, index, info));
        (Number, Modality, Description) = (info.Number, Text(info.Modality), Text(info.Description));
        (Columns, Rows, Slices, TimePoints) = (info.Columns, info.Rows, info.Slices, info.TimePoints);
        Warnings = Text(info.Warnings).Split(['\n'], StringSplitOptions.RemoveEmptyEntries);
        Problem = Text(info.Problem);
    }

    /// <summary>The series in a file, or in a folder and those below it. Those of most slices come first.</summary>
    public static IReadOnlyList<DicomSeries> Find(string path)
    {
        Check(pixmoor_dicom_open(Utf8(path), out Handle dicom, out int count));
        return Enumerable.Range(0, count).Select(index => new DicomSeries(dicom, index)).ToArray();
    }

    public int Number { get; }
    public string Modality { get; }
    public string Description { get; }
    public int Columns { get; }
    public int Rows { get; }
    public int Slices { get; }
    public int TimePoints { get; }
    public IReadOnlyList<string> Warnings { get; }

    /// <summary>Why it cannot be loaded; empty if it can.</summary>
    public string Problem { get; }

    // It holds only headers, so the garbage collector may free it.
    internal Handle Dicom { get; }
    internal int Index { get; }
}

public sealed partial class Device
{
    /// <summary>Decodes one volume on all cores.</summary>
    public Volume Load(DicomSeries series, int timePoint = 0)
    {
        Check(pixmoor_volume_load(Stream, series.Dicom, series.Index, timePoint, out Handle volume));
        return new Volume(stream, volume);
    }
}

public sealed class Volume : DeviceObject
{
    internal Volume(Handle stream, Handle handle) : base(stream, handle) { }

    /// <summary>A view of one slice. A value is what is stored, times the slope, plus the intercept.</summary>
    public DeviceArray GetSlice(int index, out double slope, out double intercept)
    {
        Check(pixmoor_volume_slice(Handle, index, out Handle stored, out slope, out intercept));
        return new DeviceArray(Stream, stored);
    }

    /// <summary>The plane through the middle that shows it all, in radiological orientation.</summary>
    public Plane FitPlane(Vector3 normal, int width = 512, int height = 512)
    {
        Check(pixmoor_volume_fit_plane(Handle, [normal.X, normal.Y, normal.Z], width, height, out Plane plane));
        return plane;
    }

    /// <summary>The values on a plane, as floats; NaN outside the volume.</summary>
    public DeviceArray Reslice(Plane plane, DeviceArray? target = null) =>
        DeviceArray.Run(Stream, target, null, (ref IntPtr result) =>
            pixmoor_volume_reslice(Stream, Handle, plane, ref result));

    /// <summary>A picture, as Rgba32. A window whose width is 0 means the series' own.</summary>
    public DeviceArray Render(Plane plane, double windowCentre = 0, double windowWidth = 0, DeviceArray? target = null) =>
        DeviceArray.Run(Stream, target, PixelFormat.Rgba32, (ref IntPtr result) =>
            pixmoor_volume_render(Stream, Handle, plane, windowCentre, windowWidth, ref result));
}
