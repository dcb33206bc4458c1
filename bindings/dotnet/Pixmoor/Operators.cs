using System;
using System.Collections.Generic;
using System.Linq;
using static Pixmoor.Native;

namespace Pixmoor;

// The image operators. Each writes to `target` if that is given, and else to a new array.
public sealed partial class DeviceArray
{
    private delegate int Pyramid(Handle stream, Handle source, IntPtr[] levels, int count);

    public DeviceArray Copy(DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_copy(Stream, Handle, ref result));

    /// <summary>Each value times the scale, plus the offset, rounded and saturated.</summary>
    public DeviceArray Convert(ElementType type, double scale = 1, double offset = 0, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_convert(Stream, Handle, type, scale, offset, ref result), type);

    /// <summary>For HSV and YCrCb, which no PixelFormat names: such an array's Format is that of RGB.</summary>
    public DeviceArray ConvertColours(Colours from, Colours to, DeviceArray? target = null)
    {
        int channels = to switch { Colours.Grey => 1, Colours.Rgba or Colours.Bgra => 4, _ => 3 };
        PixelFormat format = ((PixelFormat)channels).With(Format.Type()).Ordered(to is Colours.Bgr or Colours.Bgra);
        return Run(Stream, target, format, (ref IntPtr result) =>
            pixmoor_convert_colours(Stream, Handle, from, to, ref result));
    }

    /// <summary>The operation on this and the other, each times its weight, plus the offset.</summary>
    public DeviceArray Combine(Operation operation, DeviceArray other, double weight = 1, double otherWeight = 1,
                               double offset = 0, DeviceArray? target = null)
    {
        using var held = new Arguments();
        Handle second = Alike(held, other);
        return Run(target, (ref IntPtr result) =>
            pixmoor_combine(Stream, Handle, operation, second, weight, otherWeight, offset, ref result));
    }

    /// <summary>The table is one row of 256 or 65,536 entries, and gives the result its element type.</summary>
    public DeviceArray LookUp(DeviceArray table, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_look_up(Stream, Handle, table.Handle, ref result), table.Format.Type());

    public DeviceArray Threshold(double level, double high = 255, ThresholdKind kind = ThresholdKind.Binary,
                                 DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_threshold(Stream, Handle, level, high, kind, ref result));

    /// <summary>At a level that is on the device, such as Otsu's.</summary>
    public DeviceArray Threshold(DeviceArray level, double high = 255, ThresholdKind kind = ThresholdKind.Binary,
                                 DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_threshold_at(Stream, Handle, level.Handle, high, kind, ref result));

    /// <summary>One row of ints for each channel: equal bins from low to just below high.</summary>
    public DeviceArray Histogram(int bins = 256, double low = 0, double high = 256, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_histogram(Stream, Handle, bins, low, high, ref result), ElementType.I32);

    /// <summary>Otsu's threshold of Grey8 or Grey16, as one float.</summary>
    public DeviceArray Otsu(DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_otsu(Stream, Handle, ref result), ElementType.F32);

    /// <summary>Four float pixels: the minimum, maximum, mean and standard deviation.</summary>
    public DeviceArray Summarise(DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_summarise(Stream, Handle, ref result), ElementType.F32);

    public DeviceArray Resize(int width, int height, Interpolation interpolation = Interpolation.Linear,
                              DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_resize(Stream, Handle, width, height, interpolation, ref result));

    /// <summary>The map is PairFloat: for each pixel of the result, its x and y in this array.</summary>
    public DeviceArray Remap(DeviceArray map, Sampling? sampling = null, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_remap(Stream, Handle, map.Handle, sampling, ref result));

    /// <summary>The six numbers go from this array to the result, row by row.</summary>
    public DeviceArray WarpAffine(double[] matrix, int width, int height, Sampling? sampling = null,
                                  DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) =>
            pixmoor_warp_affine(Stream, Handle, Exactly(6, matrix, nameof(matrix)), width, height, sampling, ref result));

    /// <summary>The nine numbers go from this array to the result, row by row.</summary>
    public DeviceArray WarpPerspective(double[] matrix, int width, int height, Sampling? sampling = null,
                                       DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) =>
            pixmoor_warp_perspective(Stream, Handle, Exactly(9, matrix, nameof(matrix)), width, height, sampling, ref result));

    public DeviceArray Undistort(Intrinsics camera, Sampling? sampling = null, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_undistort(Stream, Handle, camera, sampling, ref result));

    /// <summary>The size is odd. If either it or sigma is 0, it follows from the other.</summary>
    public DeviceArray GaussianBlur(double sigma, int size = 0, BorderMode border = BorderMode.Reflect101,
                                    DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_gaussian_blur(Stream, Handle, sigma, size, border, ref result));

    public DeviceArray BoxBlur(int width, int height, BorderMode border = BorderMode.Reflect101,
                               DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_box_blur(Stream, Handle, width, height, border, ref result));

    public DeviceArray MedianBlur(int size, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_median_blur(Stream, Handle, size, ref result));

    /// <summary>The derivative of order dx in x and dy in y, as floats.</summary>
    public DeviceArray Sobel(int dx, int dy, int size = 3, BorderMode border = BorderMode.Reflect101,
                             DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_sobel(Stream, Handle, dx, dy, size, border, ref result), ElementType.F32);

    public DeviceArray UnsharpMask(double sigma, double amount, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_unsharp_mask(Stream, Handle, sigma, amount, ref result));

    public DeviceArray Morphology(MorphologyKind kind, int width = 3, int height = 3,
                                  Footprint footprint = Footprint.Rectangle, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_morphology(Stream, Handle, kind, width, height, footprint, ref result));

    /// <summary>Blurs, and halves the size, rounding up.</summary>
    public DeviceArray PyramidDown(DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_pyramid_down(Stream, Handle, ref result));

    /// <summary>Each side is twice this array's, or one less than that.</summary>
    public DeviceArray PyramidUp(int width, int height, DeviceArray? target = null) =>
        Run(target, (ref IntPtr result) => pixmoor_pyramid_up(Stream, Handle, width, height, ref result));

    /// <summary>The first level shares this array's memory.</summary>
    public DeviceArray[] GaussianPyramid(int levels)
    {
        DeviceArray[] made = Levels(pixmoor_gaussian_pyramid, levels, Format);
        made[0].Handle.Holding(Handle);
        return made;
    }

    /// <summary>Of floats. The last level is the coarsest Gaussian one.</summary>
    public DeviceArray[] LaplacianPyramid(int levels)
    {
        DeviceArray[] made = Levels(pixmoor_laplacian_pyramid, levels, Format.With(ElementType.F32));
        // A single level of floats may be the source itself.
        if (levels == 1) made[0].Handle.Holding(Handle);
        return made;
    }

    public static DeviceArray CollapsePyramid(IReadOnlyList<DeviceArray> laplacian, DeviceArray? target = null)
    {
        if (laplacian.Count == 0) throw new InputException("the pyramid has no level");
        using var held = new Arguments();
        IntPtr[] levels = held.Handles(laplacian);
        return laplacian[0].Run(target, (ref IntPtr result) =>
            pixmoor_collapse_pyramid(laplacian[0].Stream, levels, levels.Length, ref result));
    }

    // For an operator that keeps the channels, and so their order.
    private DeviceArray Run(DeviceArray? target, Operator write, ElementType? type = null) =>
        Run(Stream, target, Format.With(type ?? Format.Type()), write);

    // The other picture, with its channels in the order of this one's.
    private Handle Alike(Arguments held, DeviceArray other) => held.Ordered(other, Format.IsBlueFirst()).Handle;

    private DeviceArray[] Levels(Pyramid make, int count, PixelFormat format)
    {
        if (count < 1) throw new InputException($"a pyramid cannot have {count} levels");
        var levels = new IntPtr[count];
        Check(make(Stream, Handle, levels, count));
        return levels.Select(level => new DeviceArray(Stream, new Handle(level), format)).ToArray();
    }
}

public sealed partial class Device
{
    /// <summary>The map with which Remap undistorts, for a result with the same focal lengths and centre.</summary>
    public DeviceArray UndistortionMap(Intrinsics camera, int width, int height, DeviceArray? target = null) =>
        DeviceArray.Run(Stream, target, PixelFormat.PairFloat, (ref IntPtr result) =>
            pixmoor_undistortion_map(Stream, camera, width, height, ref result));
}
