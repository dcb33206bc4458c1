using System;
using System.Runtime.InteropServices;

namespace Pixmoor;

/// <summary>The channels in the order in which they lie. System.Drawing's bitmaps are Bgr24 or Bgra32.</summary>
public enum PixelFormat
{
    // From the lowest digit up: the channels, the library's element type, and whether blue comes first.
    Grey8 = 0x001,
    Grey16 = 0x011,
    GreyFloat = 0x031,
    GreySigned16 = 0x041,
    Rgb24 = 0x003,
    Rgb48 = 0x013,
    RgbFloat = 0x033,
    Rgba32 = 0x004,
    Rgba64 = 0x014,
    Bgr24 = 0x103,
    Bgra32 = 0x104,

    /// <summary>Labels and counts.</summary>
    GreySigned32 = 0x021,
    GreyHalf = 0x051,

    /// <summary>Two channels, as in the chroma plane of NV12, or with floats a map for Remap.</summary>
    Pair8 = 0x002,
    Pair16 = 0x012,
    PairFloat = 0x032,
    RgbHalf = 0x053,
    RgbaFloat = 0x034,
    BgrFloat = 0x133,
}

internal static class PixelFormats
{
    public static PixelFormat Of(Native.Pixels pixels) => (PixelFormat)(pixels.Channels | (int)pixels.Type << 4);

    public static int Channels(this PixelFormat format) => (int)format & 15;

    public static ElementType Type(this PixelFormat format) => (ElementType)((int)format >> 4 & 15);

    public static PixelFormat With(this PixelFormat format, ElementType type) =>
        (PixelFormat)((int)format & ~0x0f0 | (int)type << 4);

    public static PixelFormat RedFirst(this PixelFormat format) => (PixelFormat)((int)format & 255);

    public static bool IsBlueFirst(this PixelFormat format) => format != format.RedFirst();

    public static PixelFormat Ordered(this PixelFormat format, bool blueFirst) =>
        blueFirst && format.Channels() >= 3 ? (PixelFormat)((int)format | 0x100) : format.RedFirst();

    public static int Bytes(this PixelFormat format) =>
        format.Channels() * format.Type() switch { ElementType.U8 => 1, ElementType.I32 or ElementType.F32 => 4, _ => 2 };

    public static Colours Colours(this PixelFormat format) => (format.Channels(), format == format.RedFirst()) switch
    {
        (1, _) => Pixmoor.Colours.Grey,
        (3, true) => Pixmoor.Colours.Rgb,
        (3, false) => Pixmoor.Colours.Bgr,
        (4, true) => Pixmoor.Colours.Rgba,
        (4, false) => Pixmoor.Colours.Bgra,
        _ => throw new InputException($"{format} is neither grey nor colour"),
    };
}

/// <summary>Your pixels on the host, with any stride. Making one copies nothing.</summary>
public sealed class PixelBuffer
{
    private readonly Array? array;
    private readonly long start;

    /// <summary>Over unmanaged memory, such as a locked Bitmap's or a camera SDK's, from its top left pixel.
    /// The stride is in bytes: 0 for packed rows, and negative for a picture that is stored bottom up.</summary>
    public PixelBuffer(IntPtr scan0, int width, int height, PixelFormat format, int stride = 0)
    {
        if (width < 0 || height < 0) throw new InputException($"{width}x{height} is not a valid size");
        (start, Width, Height, Format) = (scan0.ToInt64(), width, height, format);
        Stride = stride != 0 ? stride : checked(width * format.Bytes());
    }

    /// <summary>Over an array of bytes, shorts or floats. The offset of the top left pixel is in bytes too.</summary>
    public PixelBuffer(Array pixels, int width, int height, PixelFormat format, int stride = 0, int offset = 0)
        : this(new IntPtr(offset), width, height, format, stride)
    {
        long lastRow = start + (height - 1L) * Stride;
        long end = Math.Max(start, lastRow) + (long)width * format.Bytes();
        if (height > 0 && (Math.Min(start, lastRow) < 0 || end > Buffer.ByteLength(pixels)))
            throw new InputException($"{width}x{height} of {format} with a stride of {Stride} leaves the array");
        array = pixels;
    }

    public int Width { get; }
    public int Height { get; }
    public int Stride { get; }
    public PixelFormat Format { get; }

    internal Pinned Pin() => new(this);

    internal sealed class Pinned : IDisposable
    {
        private GCHandle pin;
        public Native.Pixels Pixels;

        public Pinned(PixelBuffer buffer)
        {
            if (buffer.array != null) pin = GCHandle.Alloc(buffer.array, GCHandleType.Pinned);
            Pixels = new Native.Pixels
            {
                Data = new IntPtr(buffer.start + (pin.IsAllocated ? pin.AddrOfPinnedObject().ToInt64() : 0)),
                Width = buffer.Width,
                Height = buffer.Height,
                Channels = buffer.Format.Channels(),
                Type = buffer.Format.Type(),
                Pitch = buffer.Stride,
            };
        }

        public void Dispose()
        {
            if (pin.IsAllocated) pin.Free();
        }
    }
}
