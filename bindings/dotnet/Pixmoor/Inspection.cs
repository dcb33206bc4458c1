using System;
using System.Collections.Generic;
using static Pixmoor.Native;

namespace Pixmoor;

// Finding a part and inspecting it. What returns numbers waits for the device.
public sealed partial class DeviceArray
{
    private const int UsualListLength = 1024;

    /// <summary>Correlates each channel with a GreyFloat kernel, as OpenCV's filter2D.</summary>
    public DeviceArray Filter2D(DeviceArray kernel, FilterOptions? options = null, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_filter_2d(Stream, Handle, kernel.Handle, options, ref result),
            options?.AsFloat == true ? ElementType.F32 : null);

    /// <summary>The edges of an 8-bit picture, as Grey8 of 0 and 255.</summary>
    public DeviceArray Canny(double low, double high, int size = 3, bool l2Gradient = false, DeviceArray? target = null) =>
        Run(Stream, target, PixelFormat.Grey8, (ref IntPtr result) =>
            pixmoor_canny(Stream, Handle, low, high, size, l2Gradient, ref result));

    /// <summary>Labels what is not 0 in Grey8, from 1 in raster order. The connectivity is 4 or 8.</summary>
    public DeviceArray ConnectedComponents(int connectivity = 8, DeviceArray? target = null) =>
        Run(Stream, target, PixelFormat.GreySigned32, (ref IntPtr result) =>
            pixmoor_connected_components(Stream, Handle, connectivity, ref result));

    /// <summary>Measures each label above 0 in the result of ConnectedComponents.</summary>
    public ConnectedComponent[] ComponentStatistics() =>
        ReadList((ConnectedComponent[]? list, int capacity, out int count) =>
            pixmoor_component_statistics(Stream, Handle, list, capacity, out count), UsualListLength);

    /// <summary>The zero-mean normalised correlation, for each place where the pattern lies inside.</summary>
    public DeviceArray MatchTemplate(DeviceArray pattern, DeviceArray? target = null)
    {
        using var held = new Arguments();
        Handle sought = Alike(held, pattern);
        return Run(Stream, target, PixelFormat.GreyFloat, (ref IntPtr result) =>
            pixmoor_match_template(Stream, Handle, sought, ref result));
    }

    /// <summary>The local maxima of GreyFloat, best first.</summary>
    public Peak[] FindPeaks(PeakOptions? options = null) =>
        ReadList((Peak[]? list, int capacity, out int count) =>
            pixmoor_find_peaks(Stream, Handle, options, list, capacity, out count), UsualListLength);

    /// <summary>Where the pattern's top left pixel lies, for each repeat, best first.</summary>
    public Peak[] FindTemplate(DeviceArray pattern, PeakOptions? options = null)
    {
        using var held = new Arguments();
        Handle sought = Alike(held, pattern);
        return ReadList((Peak[]? list, int capacity, out int count) =>
            pixmoor_find_template(Stream, Handle, sought, options, list, capacity, out count), UsualListLength);
    }

    /// <summary>How far what this grey picture shows has moved in the other. A pure shift scores near 1.</summary>
    public Peak PhaseCorrelate(DeviceArray other, bool hannWindow = true)
    {
        Check(pixmoor_phase_correlate(Stream, Handle, other.Handle, hannWindow, out Peak shift));
        return shift;
    }

    /// <summary>Registers a picture on this reference, seeking turns of up to that many degrees.</summary>
    public Alignment Align(DeviceArray picture, double maxDegrees = 10)
    {
        using var held = new Arguments();
        var alignment = new Alignment();
        Check(pixmoor_align_rigidly(Stream, Handle, Alike(held, picture), maxDegrees, alignment));
        return alignment;
    }

    /// <summary>Aligns a picture with this reference, and finds where they differ.</summary>
    public Differences FindDifferences(DeviceArray picture, DifferenceOptions? options = null)
    {
        using var held = new Arguments();
        Check(pixmoor_find_differences(Stream, Handle, Alike(held, picture), options, out Handle found));
        using (found) return new Differences(this, found);
    }

    public DeviceArray Undistort(FisheyeIntrinsics camera, Sampling? sampling = null, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_undistort_fisheye(Stream, Handle, camera, sampling, ref result));
}

public sealed partial class Device
{
    /// <summary>The map with which Remap undistorts a fisheye.</summary>
    public DeviceArray UndistortionMap(FisheyeIntrinsics camera, int width, int height, DeviceArray? target = null) =>
        DeviceArray.Run(Stream, target, PixelFormat.PairFloat, (ref IntPtr result) =>
            pixmoor_fisheye_undistortion_map(Stream, camera, width, height, ref result));
}

/// <summary>Where a picture differs from a reference. Disposing it disposes its two arrays.</summary>
public sealed class Differences : IDisposable
{
    internal Differences(DeviceArray reference, Handle found)
    {
        Check(pixmoor_differences_alignment(found, Alignment));
        Regions = ReadList((ConnectedComponent[]? list, int capacity, out int count) =>
            pixmoor_differences_regions(found, list, capacity, out count));
        Check(pixmoor_differences_aligned(found, out Handle aligned));
        Aligned = new DeviceArray(reference.Stream, aligned, reference.Format);
        Check(pixmoor_differences_labels(found, out Handle labels));
        Labels = new DeviceArray(reference.Stream, labels);
    }

    public Alignment Alignment { get; } = new();

    /// <summary>In the reference's coordinates, largest first.</summary>
    public IReadOnlyList<ConnectedComponent> Regions { get; }

    /// <summary>The picture in the reference's frame.</summary>
    public DeviceArray Aligned { get; }

    /// <summary>The pixels of each region have its label.</summary>
    public DeviceArray Labels { get; }

    public void Dispose()
    {
        Aligned.Dispose();
        Labels.Dispose();
    }
}
