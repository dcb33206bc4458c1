using System;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>An open device with one stream of work. Threads that share it take turns.</summary>
public sealed partial class Device : IDisposable
{
    private readonly Handle device;
    private readonly Handle stream;

    private Device(Handle opened)
    {
        device = opened;
        Check(pixmoor_stream_create(device, out stream));
        DeviceInfo info = Describe();
        (Id, Name, IsGpu) = (Text(info.Id), Text(info.Name), info.IsGpu);
    }

    /// <summary>"auto", "cuda", "vulkan", "opencl" or "cpu", with an optional ":N". The default is
    /// $PIXMOOR_DEVICE, else "auto".</summary>
    public static Device Open(string name = "")
    {
        Check(pixmoor_device_open(Utf8(name), out Handle opened));
        return new Device(opened);
    }

    /// <summary>Of the native library.</summary>
    public static string Version => Text(pixmoor_version());

    /// <summary>Such as "cuda:0".</summary>
    public string Id { get; }
    public string Name { get; }
    public bool IsGpu { get; }

    /// <summary>The bytes copied to and from the device since it was opened.</summary>
    public long BytesUploaded => (long)Describe().ToDeviceBytes;
    public long BytesDownloaded => (long)Describe().ToHostBytes;

    internal Handle Handle => device;

    internal Handle Stream => device.IsClosed ? throw new ObjectDisposedException(nameof(Device)) : stream;

    /// <summary>Waits until all work is done, and has reached the memory of views.</summary>
    public void Synchronize() => Check(pixmoor_stream_synchronize(Stream));

    /// <summary>An uninitialised array, for an operator to write again and again.</summary>
    public DeviceArray Create(int width, int height, PixelFormat format)
    {
        var form = new Pixels { Width = width, Height = height, Channels = format.Channels(), Type = format.Type() };
        Check(pixmoor_array_create(Stream, form, out Handle array));
        return new DeviceArray(stream, array, format);
    }

    /// <summary>A copy on the device. The buffer may be changed as soon as it returns.</summary>
    public DeviceArray Upload(PixelBuffer buffer)
    {
        using PixelBuffer.Pinned pinned = buffer.Pin();
        Check(pixmoor_array_upload(Stream, pinned.Pixels, out Handle array));
        return new DeviceArray(stream, array, buffer.Format);
    }

    /// <summary>The buffer's own memory, as an input or a target, with no copy. Keep unmanaged memory until
    /// the view is disposed. On a GPU, making one takes longer than an upload, so keep one for each buffer.</summary>
    public DeviceArray View(PixelBuffer buffer)
    {
        PixelBuffer.Pinned pinned = buffer.Pin();
        try
        {
            Check(pixmoor_array_view_host(device, pinned.Pixels, out Handle array));
            array.Pin(pinned);
            return new DeviceArray(stream, array, buffer.Format);
        }
        catch
        {
            pinned.Dispose();
            throw;
        }
    }

    /// <summary>A picture file, upright, as grey or RGB. Camera raw and OpenEXR give floats.</summary>
    public DeviceArray ReadImage(string path)
    {
        Check(pixmoor_read_image(Stream, Utf8(path), out Handle array));
        return new DeviceArray(stream, array);
    }

    public void Dispose()
    {
        stream.Dispose();
        device.Dispose();
    }

    private DeviceInfo Describe()
    {
        var info = new DeviceInfo();
        Check(pixmoor_device_describe(device, info));
        return info;
    }
}
