using System;
using System.Collections.Generic;
using System.Linq;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>One camera of a VideoStitcher.</summary>
public sealed class VideoInput(VideoFormat format, double frameRate = 30)
{
    public VideoFormat Format { get; set; } = format;
    public double FrameRate { get; set; } = frameRate;

    /// <summary>Seconds to add to its frames' times.</summary>
    public double Offset { get; set; }

    /// <summary>With a full queue, a live camera drops its oldest frame, and any other makes Push wait.</summary>
    public bool Live { get; set; }

    /// <summary>The seconds without a frame after which the rest go on; 0 means never.</summary>
    public double StallTimeout { get; set; }

    /// <summary>For messages.</summary>
    public string? Name { get; set; }

    /// <summary>Grey8, and 0 where nothing may be shown.</summary>
    public PixelBuffer? Mask { get; set; }

    internal Native.VideoInput ToNative(Arguments held) => new()
    {
        Format = held.Structs(Format), FrameRate = FrameRate, Offset = Offset, Live = Live, StallTimeout = StallTimeout,
        Name = held.Text(Name), Mask = Mask == null ? IntPtr.Zero : held.Structs(held.Pixels(Mask)),
    };
}

public sealed class VideoOptions
{
    /// <summary>Of the panoramas: Nv12, I420, P010 or I420_10.</summary>
    public FramePixels Pixels { get; set; } = FramePixels.Nv12;
    public SeamMode Seams { get; set; }

    /// <summary>Registers every frame, for cameras that move relative to each other.</summary>
    public bool Track { get; set; }

    /// <summary>Takes out the shake of a rig that turns as a whole.</summary>
    public bool Steady { get; set; }

    /// <summary>Frames, for each camera.</summary>
    public int QueueLength { get; set; } = new Native.VideoOptions().QueueLength;

    /// <summary>Seconds between frames of one panorama; 0 is half the shortest interval.</summary>
    public double Tolerance { get; set; }

    /// <summary>From here to Fov, as in StitchOptions.</summary>
    public Projection Projection { get; set; }
    public bool FullSphere { get; set; }
    public int Width { get; set; }
    public bool Crop { get; set; }
    public double? Yaw { get; set; }
    public double? Pitch { get; set; }
    public double? Roll { get; set; }
    public double[] Fov { get; set; } = [0, 0];

    /// <summary>Called inside Pull, to enqueue work that runs beside the next stitch. The frame, and arrays made
    /// from it, can be used only until it returns, so write what is to be kept into a target.</summary>
    public Action<VideoFrame>? Stage { get; set; }

    /// <summary>Called inside Pull when a camera stalls, returns or ends.</summary>
    public Action<int, CameraState>? OnCamera { get; set; }

    internal Native.VideoOptions ToNative(Callbacks callbacks) => new()
    {
        Pixels = Pixels, Seams = Seams, Track = Track, Steady = Steady, QueueLength = QueueLength, Tolerance = Tolerance,
        Projection = Projection, FullSphere = FullSphere, Width = Width, Crop = Crop,
        Yaw = OptionalOf(Yaw), Pitch = OptionalOf(Pitch), Roll = OptionalOf(Roll), Fov = Fov,
        Stage = Stage is not { } stage ? IntPtr.Zero : callbacks.Pointer<FrameStage>((stream, panorama, _) =>
            callbacks.Run(() => stage(new VideoFrame(new Handle(stream, owns: false), new Handle(panorama, owns: false))))),
        OnCamera = OnCamera is not { } onCamera ? IntPtr.Zero : callbacks.Pointer<CameraEvent>((camera, state, _) =>
            callbacks.Run(() => onCamera(camera, state))),
    };
}

/// <summary>Stitches frames as they arrive. Each camera may push from a thread of its own, while one pulls.</summary>
public sealed class VideoStitcher : DeviceObject
{
    private readonly Callbacks callbacks;

    /// <summary>The rig may be null, until SetRig.</summary>
    public VideoStitcher(Device device, Rig? rig, IEnumerable<VideoInput> inputs, VideoOptions? options = null)
        : this(device, rig, inputs, options ?? new(), new Callbacks()) { }

    private VideoStitcher(Device device, Rig? rig, IEnumerable<VideoInput> inputs, VideoOptions options, Callbacks callbacks)
        : base(device.Stream, Create(device, rig, inputs, options.ToNative(callbacks))) => this.callbacks = callbacks;

    /// <summary>Of the panoramas.</summary>
    public VideoFormat Format
    {
        get
        {
            var format = new VideoFormat();
            Check(pixmoor_video_stitcher_format(Handle, format));
            return format;
        }
    }

    /// <summary>The frames that were pushed and will never be shown.</summary>
    public long Dropped
    {
        get
        {
            Check(pixmoor_video_stitcher_dropped(Handle, out ulong dropped));
            return (long)dropped;
        }
    }

    /// <summary>Whether the last Pull gave null because the cameras have ended.</summary>
    public bool HasEnded { get; private set; }

    /// <summary>Options that tag a video as a sphere, if players can show the panoramas as one.</summary>
    public VideoWriterOptions GetWriterOptions()
    {
        var options = new VideoWriterOptions();
        Check(pixmoor_video_stitcher_sphere(Handle, out options.IsSphere, out options.MissingTop, out options.MissingBottom));
        return options;
    }

    /// <summary>Finds a rig from the next frames that are pushed. It does not set that rig.</summary>
    public Rig Calibrate(CalibrationOptions? options = null)
    {
        callbacks.Check(pixmoor_video_stitcher_calibrate(Handle, options, out Handle rig));
        return new Rig(rig);
    }

    public void SetRig(Rig rig) => Check(pixmoor_video_stitcher_set_rig(Handle, rig.Handle));

    /// <summary>Enqueues a copy of the frame. A camera's times must rise. False if the camera has ended.</summary>
    public bool Push(int camera, VideoFrame frame, double? time = null)
    {
        Check(pixmoor_video_stitcher_push(Handle, camera, frame.Handle, time ?? frame.Time, out bool taken));
        return taken;
    }

    /// <summary>The same from the host, in the input's format. The planes may be changed once it returns.</summary>
    public bool Push(int camera, IReadOnlyList<PixelBuffer> planes, double time)
    {
        using var held = new Arguments();
        Pixels[] pinned = planes.Select(held.Pixels).ToArray();
        Check(pixmoor_video_stitcher_push_host(Handle, camera, pinned, pinned.Length, time, out bool taken));
        return taken;
    }

    /// <summary>Says that a camera has no more frames. A Push that waits returns.</summary>
    public void End(int camera) => Check(pixmoor_video_stitcher_end(Handle, camera));

    /// <summary>Ends all cameras. The frames that they have pushed can still be pulled.</summary>
    public void Close() => Check(pixmoor_video_stitcher_close(Handle));

    /// <summary>Waits for frames that belong together, and enqueues their stitch. The panorama is valid until
    /// the third Pull after this. Null if the time ran out or the cameras have ended.</summary>
    public VideoFrame? Pull(TimeSpan? timeout = null)
    {
        callbacks.Check(pixmoor_video_stitcher_pull(Handle, timeout?.TotalSeconds ?? -1, out Handle panorama, out bool ended));
        HasEnded = ended;
        return panorama.IsInvalid ? null : new VideoFrame(Stream, panorama);
    }

    /// <summary>It ends the cameras first, so that no thread is left waiting.</summary>
    public override void Dispose()
    {
        if (!Handle.IsClosed) Close();
        base.Dispose();
    }

    private static Handle Create(Device device, Rig? rig, IEnumerable<VideoInput> inputs, Native.VideoOptions options)
    {
        using var held = new Arguments();
        Native.VideoInput[] list = inputs.Select(input => input.ToNative(held)).ToArray();
        Check(pixmoor_video_stitcher_create(device.Handle, rig?.Handle ?? Handle.None, held.Structs(list), list.Length,
                                            options, out Handle stitcher));
        return stitcher;
    }
}
