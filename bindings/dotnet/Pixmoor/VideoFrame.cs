using System;
using System.Collections.Generic;
using static Pixmoor.Native;

namespace Pixmoor;

public sealed partial class VideoFormat
{
    /// <summary>Describes a frame whose planes follow one another in an array, with packed rows.</summary>
    public PixelBuffer[] PlanesIn(Array pixels, int offset = 0)
    {
        var planes = new List<PixelBuffer>();
        while (true)
        {
            Check(pixmoor_video_format_plane(this, planes.Count, out Pixels form));
            if (form.Width == 0 || form.Height == 0) return planes.ToArray();
            var plane = new PixelBuffer(pixels, form.Width, form.Height, PixelFormats.Of(form), 0, offset);
            planes.Add(plane);
            offset = checked(offset + plane.Stride * plane.Height);
        }
    }
}

/// <summary>A video frame on a device.</summary>
public sealed class VideoFrame : DeviceObject
{
    internal VideoFrame(Handle stream, Handle handle) : base(stream, handle)
    {
        Check(pixmoor_frame_describe(handle, Format, out double time));
        Time = time;
    }

    public VideoFormat Format { get; } = new();

    /// <summary>In seconds. It is 0 unless the frame was read or pulled.</summary>
    public double Time { get; }

    /// <summary>A frame of these arrays, which may be views. It copies nothing, and keeps them alive.</summary>
    public static VideoFrame FromPlanes(VideoFormat format, params DeviceArray[] planes)
    {
        if (planes.Length == 0) throw new InputException("a frame needs a plane");
        using var held = new Arguments();
        Check(pixmoor_frame_from_planes(format, held.Handles(planes), planes.Length, out Handle frame));
        foreach (DeviceArray plane in planes) frame.Holding(plane.Handle);
        return new VideoFrame(planes[0].Stream, frame);
    }

    /// <summary>Converts a colour picture, by default to NV12. The frame has the picture's size.</summary>
    public static VideoFrame FromRgb(DeviceArray picture, VideoFormat? format = null)
    {
        using var held = new Arguments();
        Check(pixmoor_frame_from_rgb(picture.Stream, held.Ordered(picture).Handle, format ?? new(), out Handle frame));
        return new VideoFrame(picture.Stream, frame);
    }

    /// <summary>A target may be RGB or RGBA, of 8 or 16 bits.</summary>
    public DeviceArray ToRgb(DeviceArray? target = null) =>
        DeviceArray.Run(Stream, target, target?.Format.RedFirst(), (ref IntPtr result) =>
            pixmoor_frame_to_rgb(Stream, Handle, ref result));

    /// <summary>Keeps the size and time. HDR that the format cannot hold is tone-mapped.</summary>
    public VideoFrame Convert(VideoFormat format)
    {
        Check(pixmoor_frame_convert(Stream, Handle, format, out Handle frame));
        return new VideoFrame(Stream, frame);
    }

    /// <summary>A view of one plane.</summary>
    public DeviceArray GetPlane(int index)
    {
        Check(pixmoor_frame_plane(Handle, index, out Handle plane));
        return new DeviceArray(Stream, plane.Holding(Handle), Format.Pixels == FramePixels.Bgr ? PixelFormat.Bgr24 : null);
    }
}
