using System;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>Pixels on a device. Operators only enqueue their work; those that return numbers wait for it.</summary>
public sealed partial class DeviceArray : DeviceObject
{
    internal DeviceArray(Handle stream, Handle handle, PixelFormat? format = null) : base(stream, handle)
    {
        Check(pixmoor_array_describe(handle, out Pixels pixels));
        (Width, Height, Pointer, Stride) = (pixels.Width, pixels.Height, pixels.Data, pixels.Pitch);
        Format = format ?? PixelFormats.Of(pixels);
    }

    internal delegate int Operator(ref IntPtr result);

    private delegate int Measure(Handle stream, Handle a, Handle b, out double result);

    public int Width { get; }
    public int Height { get; }
    public long Stride { get; }
    public PixelFormat Format { get; }

    /// <summary>The first pixel, on CUDA or the CPU; else zero.</summary>
    public IntPtr Pointer { get; }

    /// <summary>Downloads, converting among grey, RGB and BGR as the buffer asks. Waits.</summary>
    public void CopyTo(PixelBuffer buffer)
    {
        using DeviceArray? converted = buffer.Format == Format ? null : Convert(buffer.Format);
        using PixelBuffer.Pinned pinned = buffer.Pin();
        Check(pixmoor_array_download(Stream, (converted ?? this).Handle, pinned.Pixels));
    }

    /// <summary>Downloads as packed rows. Waits.</summary>
    public byte[] ToBytes()
    {
        var bytes = new byte[checked(Width * Height * Format.Bytes())];
        CopyTo(new PixelBuffer(bytes, Width, Height, Format));
        return bytes;
    }

    /// <summary>Downloads as packed rows of the element type, such as floats for GreyFloat. Waits.</summary>
    public T[] ToArray<T>() where T : unmanaged
    {
        int bytes = Buffer.ByteLength(new T[1]);
        if (bytes * Format.Channels() != Format.Bytes()) throw new InputException($"{Format} is not made of {typeof(T).Name}");
        var values = new T[checked(Width * Height * Format.Channels())];
        CopyTo(new PixelBuffer(values, Width, Height, Format));
        return values;
    }

    /// <summary>Writes JPEG, PNG or TIFF, by the extension. A failure leaves an earlier file as it was.</summary>
    public void Save(string path, int jpegQuality = 92)
    {
        using DeviceArray? rgb = RedFirst();
        Check(pixmoor_write_image(Stream, (rgb ?? this).Handle, Utf8(path), jpegQuality));
    }

    /// <summary>A view of a rectangle, which shares this array's memory and keeps it alive.</summary>
    public DeviceArray Region(int x, int y, int width, int height)
    {
        Check(pixmoor_array_region(Handle, x, y, width, height, out Handle region));
        return new DeviceArray(Stream, region.Holding(Handle), Format);
    }

    /// <summary>To other channels of the same depth.</summary>
    public DeviceArray Convert(PixelFormat format)
    {
        if (format.Type() != Format.Type()) throw new InputException($"cannot convert {Format} to {format}");
        return Run(Stream, null, format, (ref IntPtr result) =>
            pixmoor_convert_colours(Stream, Handle, Format.Colours(), format.Colours(), ref result));
    }

    /// <summary>Sauvola's method: ink is 0 and paper 255, in a new array or in a Grey8 target.</summary>
    public DeviceArray Binarize(int radius = 25, double k = 0.15, double gamma = 1, double offset = 0,
                                DeviceArray? target = null, double dataRange = 0)
    {
        var options = new SauvolaOptions { Radius = radius, K = k, Gamma = gamma, Offset = offset, DataRange = dataRange };
        using DeviceArray? rgb = RedFirst();
        return Run(Stream, target, PixelFormat.Grey8, (ref IntPtr result) =>
            pixmoor_sauvola(Stream, (rgb ?? this).Handle, options, ref result));
    }

    /// <summary>From 0 for unrelated pictures to 1, by features; it bears cropping, turning and scaling.</summary>
    public double Similarity(DeviceArray other) => Compare(pixmoor_similarity, other);

    /// <summary>In decibels, of pictures of one shape.</summary>
    public double Psnr(DeviceArray other) => Compare(pixmoor_psnr, other);

    /// <summary>The structural similarity of pictures of one shape.</summary>
    public double Ssim(DeviceArray other) => Compare(pixmoor_ssim, other);

    /// <summary>Keypoints come strongest first; a cap of 0 keeps all.</summary>
    public Features Sift(int maxFeatures = 0, float contrastThreshold = 0.04f, float edgeThreshold = 10,
                         bool doubleImage = true, bool root = false, DeviceArray? mask = null)
    {
        var options = new SiftOptions
        {
            MaxFeatures = maxFeatures, ContrastThreshold = contrastThreshold,
            EdgeThreshold = edgeThreshold, DoubleImage = doubleImage, Root = root,
            Mask = mask?.Handle.Value ?? IntPtr.Zero,
        };
        using DeviceArray? rgb = RedFirst();
        Check(pixmoor_sift(Stream, (rgb ?? this).Handle, options, out Handle features));
        GC.KeepAlive(mask);
        return new Features(Stream, features);
    }

    /// <summary>The mask is Grey8, and 0 where no keypoint may lie.</summary>
    public Features Orb(int maxFeatures = 2000, int levels = 8, float scaleFactor = 1.2f, int fastThreshold = 20,
                        bool spread = false, DeviceArray? mask = null)
    {
        var options = new OrbOptions
        {
            MaxFeatures = maxFeatures, Levels = levels,
            ScaleFactor = scaleFactor, FastThreshold = fastThreshold, Spread = spread,
            Mask = mask?.Handle.Value ?? IntPtr.Zero,
        };
        using DeviceArray? rgb = RedFirst();
        Check(pixmoor_orb(Stream, (rgb ?? this).Handle, options, out Handle features));
        GC.KeepAlive(mask);
        return new Features(Stream, features);
    }

    // The library takes colour as RGB. Null if this is that already.
    internal DeviceArray? RedFirst() => Format == Format.RedFirst() ? null : Convert(Format.RedFirst());

    internal static DeviceArray Run(Handle stream, DeviceArray? target, PixelFormat? format, Operator write)
    {
        if (target != null && target.Format != (format ?? target.Format))
            throw new InputException($"the target is {target.Format}; expected {format}");
        IntPtr result = target?.Handle.Value ?? IntPtr.Zero;
        Check(write(ref result));
        return target ?? new DeviceArray(stream, new Handle(result), format);
    }

    private double Compare(Measure measure, DeviceArray other)
    {
        using DeviceArray? a = RedFirst(), b = other.RedFirst();
        Check(measure(Stream, (a ?? this).Handle, (b ?? other).Handle, out double result));
        return result;
    }
}
