using System;
using System.Collections.Generic;
using System.Threading;
using static Pixmoor.Native;

namespace Pixmoor;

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

    public Lens Lens { get; set; }
    public Parallax Parallax { get; set; }
    public ExposureMode Exposure { get; set; }

    /// <summary>Keeps the photos' GPS position.</summary>
    public bool KeepLocation { get; set; }

    /// <summary>Makes up what no photo saw.</summary>
    public bool Fill { get; set; }

    /// <summary>For tiles: the columns and rows of the scan.</summary>
    public int[] Grid { get; set; } = [0, 0];

    /// <summary>For tiles from files: Fiji's TileConfiguration.txt.</summary>
    public string? Positions { get; set; }

    /// <summary>For files: a folder of masks with their photos' names.</summary>
    public string? Masks { get; set; }

    /// <summary>In degrees, the view turns right, then up, then clockwise.</summary>
    public double? Yaw { get; set; }
    public double? Pitch { get; set; }
    public double? Roll { get; set; }

    /// <summary>Degrees across and down; 0 fits the photos.</summary>
    public double[] Fov { get; set; } = [0, 0];

    public MatchingOptions Matching { get; set; } = new();
    public OptimiseOptions Optimisation { get; set; } = new();
    public PhotometryOptions Photometry { get; set; } = new();
    public SeamOptions Seams { get; set; } = new();
    public RenderOptions Rendering { get; set; } = new();

    internal Native.StitchOptions ToNative(Arguments held, Callbacks callbacks, CancellationToken cancellation)
    {
        Action<string, double>? progress = Progress;
        return new()
        {
            Projection = Projection, Model = Model, Features = Features, Fisheye = Fisheye, FullSphere = FullSphere,
            Width = Width, Crop = Crop, Alpha = Alpha, MaxMemoryBytes = MaxMemoryBytes, Lens = Lens,
            Parallax = Parallax, Exposure = Exposure, KeepLocation = KeepLocation, Fill = Fill,
            Grid = Grid, Positions = held.Text(Positions), Masks = held.Text(Masks),
            Yaw = OptionalOf(Yaw), Pitch = OptionalOf(Pitch), Roll = OptionalOf(Roll), Fov = Fov,
            Matching = held.Structs(Matching), Optimisation = held.Structs(Optimisation),
            Photometry = held.Structs(Photometry), Seams = held.Structs(Seams), Rendering = held.Structs(Rendering),
            Progress = callbacks.Pointer<Progress>((stage, done, _) => callbacks.Run(() =>
            {
                cancellation.ThrowIfCancellationRequested();
                progress?.Invoke(Text(stage), done);
            })),
        };
    }
}

public sealed partial class Device
{
    private delegate int StitchCall(Handle stream, IntPtr[] sources, int count, Native.StitchOptions options,
                                    out Handle panoramas);

    /// <summary>Stitches files or folders, in any order.</summary>
    public StitchResult Stitch(IEnumerable<string> filesOrFolders, StitchOptions? options = null,
                               CancellationToken cancellation = default) =>
        Stitch(pixmoor_stitch_files, held => held.Texts(filesOrFolders), options, cancellation);

    /// <summary>Stitches pictures of this device. An alpha of 0 hides a pixel.</summary>
    public StitchResult Stitch(IEnumerable<DeviceArray> photos, StitchOptions? options = null,
                               CancellationToken cancellation = default) =>
        Stitch(pixmoor_stitch_arrays, held => held.Rgb(photos), options, cancellation);

    private StitchResult Stitch(StitchCall call, Func<Arguments, IntPtr[]> sources, StitchOptions? options,
                                CancellationToken cancellation)
    {
        using var held = new Arguments();
        var callbacks = new Callbacks();
        IntPtr[] list = sources(held);
        Native.StitchOptions native = (options ?? new()).ToNative(held, callbacks, cancellation);
        callbacks.Check(call(Stream, list, list.Length, native, out Handle panoramas));
        return new StitchResult(stream, panoramas);
    }
}
