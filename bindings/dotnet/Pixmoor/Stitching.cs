using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;
using static Pixmoor.Native;

namespace Pixmoor;

public enum Projection { Auto, Planar, Cylindrical, Spherical, Mercator, Stereographic, Panini, TransverseMercator }

/// <summary>A camera that turns on one spot, or a flat scene such as a scan or a conveyor.</summary>
public enum Model { Auto, Rotation, Flat }

public enum FeatureKind { Sift, Orb }

public sealed class StitchOptions
{
    public Projection Projection { get; set; }
    public Model Model { get; set; }
    public FeatureKind Features { get; set; }
    public bool Fisheye { get; set; }

    /// <summary>The whole 2:1 equirectangular image.</summary>
    public bool FullSphere { get; set; }

    /// <summary>In pixels; 0 keeps the photos' scale.</summary>
    public int Width { get; set; }

    /// <summary>To the largest rectangle that is wholly covered.</summary>
    public bool Crop { get; set; }

    /// <summary>RGBA, transparent where nothing was seen.</summary>
    public bool Alpha { get; set; }

    /// <summary>The device memory to compose in; 0 means what is free.</summary>
    public ulong MaxMemoryBytes { get; set; }

    /// <summary>Called on the calling thread with each stage and the share done.</summary>
    public Action<string, double>? Progress { get; set; }
}

public sealed partial class Device
{
    private delegate int StitchCall(Handle stream, IntPtr[] sources, int count, ref Native.StitchOptions options,
                                    out Handle panoramas);

    /// <summary>Stitches files or folders, in any order.</summary>
    public StitchResult Stitch(IEnumerable<string> filesOrFolders, StitchOptions? options = null,
                               CancellationToken cancellation = default)
    {
        var pins = new List<GCHandle>();
        try
        {
            foreach (string path in filesOrFolders) pins.Add(GCHandle.Alloc(Utf8(path), GCHandleType.Pinned));
            return Stitch(pixmoor_stitch_files, pins.Select(pin => pin.AddrOfPinnedObject()), options, cancellation);
        }
        finally
        {
            pins.ForEach(pin => pin.Free());
        }
    }

    /// <summary>Stitches pictures of this device. An alpha of 0 hides a pixel.</summary>
    public StitchResult Stitch(IEnumerable<DeviceArray> photos, StitchOptions? options = null,
                               CancellationToken cancellation = default)
    {
        List<(DeviceArray Given, DeviceArray? Rgb)> all = photos.Select(photo => (photo, photo.RedFirst())).ToList();
        try
        {
            return Stitch(pixmoor_stitch_arrays, all.Select(one => (one.Rgb ?? one.Given).Handle.Value), options,
                          cancellation);
        }
        finally
        {
            all.ForEach(one => one.Rgb?.Dispose());
        }
    }

    private StitchResult Stitch(StitchCall call, IEnumerable<IntPtr> sources, StitchOptions? given,
                                CancellationToken cancellation)
    {
        StitchOptions options = given ?? new StitchOptions();
        // An exception must not unwind through the library, so it waits here.
        ExceptionDispatchInfo? thrown = null;
        Progress report = (stage, done, _) =>
        {
            try
            {
                cancellation.ThrowIfCancellationRequested();
                options.Progress?.Invoke(Text(stage), done);
            }
            catch (Exception error)
            {
                thrown = ExceptionDispatchInfo.Capture(error);
            }
            return thrown == null ? 0 : 1;
        };
        var native = new Native.StitchOptions
        {
            Size = Marshal.SizeOf<Native.StitchOptions>(), Projection = (int)options.Projection,
            Model = (int)options.Model, Features = (int)options.Features, Fisheye = options.Fisheye ? 1 : 0,
            FullSphere = options.FullSphere ? 1 : 0, Width = options.Width, Crop = options.Crop ? 1 : 0,
            Alpha = options.Alpha ? 1 : 0, MaxMemoryBytes = options.MaxMemoryBytes,
            Progress = Marshal.GetFunctionPointerForDelegate(report),
        };
        IntPtr[] list = sources.ToArray();
        int status = call(Stream, list, list.Length, ref native, out Handle panoramas);
        GC.KeepAlive(report);
        thrown?.Throw();
        Check(status);
        return new StitchResult(stream, panoramas);
    }
}
