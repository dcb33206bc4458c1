using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>The stages of a stitch, one at a time. The options and the token hold for all of them.</summary>
public sealed class Stitcher : DeviceObject
{
    private readonly Callbacks callbacks;

    private delegate int Maker(Arguments held, Native.StitchOptions options, out Handle stitcher);

    public Stitcher(Device device, IEnumerable<string> filesOrFolders, StitchOptions? options = null,
                    CancellationToken cancellation = default)
        : this(device, new Callbacks(), options, cancellation, (Arguments held, Native.StitchOptions native, out Handle made) =>
        {
            IntPtr[] paths = held.Texts(filesOrFolders);
            return pixmoor_stitcher_from_files(device.Stream, paths, paths.Length, native, out made);
        })
    { }

    /// <summary>The photos must not change while it is used.</summary>
    public Stitcher(Device device, IReadOnlyList<DeviceArray> photos, StitchOptions? options = null,
                    CancellationToken cancellation = default)
        : this(device, new Callbacks(), options, cancellation, (Arguments held, Native.StitchOptions native, out Handle made) =>
            pixmoor_stitcher_from_arrays(device.Stream, held.Rgb(photos), photos.Count, native, out made))
    {
        // A photo may be a view, whose buffer must stay pinned.
        foreach (DeviceArray photo in photos) Handle.Holding(photo.Handle);
    }

    /// <summary>For the files that a project names.</summary>
    public Stitcher(Device device, Project project, StitchOptions? options = null, CancellationToken cancellation = default)
        : this(device, new Callbacks(), options, cancellation, (Arguments held, Native.StitchOptions native, out Handle made) =>
            pixmoor_stitcher_from_project(device.Stream, project.Handle, native, out made))
    { }

    private Stitcher(Device device, Callbacks callbacks, StitchOptions? options, CancellationToken cancellation, Maker make)
        : base(device.Stream, Make(callbacks, options ?? new(), cancellation, make)) => this.callbacks = callbacks;

    /// <summary>Finds the points that the photos share.</summary>
    public MatchGraph Match()
    {
        callbacks.Check(pixmoor_stitcher_match(Handle, out Handle graph));
        return new MatchGraph(graph);
    }

    /// <summary>Matches and optimises.</summary>
    public Project Align()
    {
        callbacks.Check(pixmoor_stitcher_align(Handle, out Handle project));
        return new Project(project);
    }

    /// <summary>Stores the exposure, white balance and vignetting of each photo in the layout.</summary>
    public void EstimatePhotometry(PanoramaLayout layout) =>
        callbacks.Check(pixmoor_stitcher_estimate_photometry(Handle, layout.Project, layout.Index));

    /// <summary>Stores in the layout where each photo is best shown.</summary>
    public void FindSeams(PanoramaLayout layout) =>
        callbacks.Check(pixmoor_stitcher_find_seams(Handle, layout.Project, layout.Index));

    /// <summary>Gives one panorama. It estimates the photometry and seams if the layout lacks them.</summary>
    public StitchResult Render(PanoramaLayout layout)
    {
        callbacks.Check(pixmoor_stitcher_render(Handle, layout.Project, layout.Index, out Handle panoramas));
        return new StitchResult(Stream, panoramas);
    }

    /// <summary>Renders to a file a band at a time, so the panorama may be larger than memory.</summary>
    public void Write(PanoramaLayout layout, string path, int jpegQuality = 92) =>
        callbacks.Check(pixmoor_stitcher_write(Handle, layout.Project, layout.Index, Utf8(path), jpegQuality));

    private static Handle Make(Callbacks callbacks, StitchOptions options, CancellationToken cancellation, Maker make)
    {
        using var held = new Arguments();
        callbacks.Check(make(held, options.ToNative(held, callbacks, cancellation), out Handle stitcher));
        return stitcher;
    }
}

/// <summary>Photos and the points that they share.</summary>
public sealed class MatchGraph : HostObject
{
    internal MatchGraph(Handle handle) : base(handle) =>
        Photos = Enumerable.Range(0, int.MaxValue).Select(photo =>
        {
            Check(pixmoor_match_graph_photo(handle, photo, out IntPtr name));
            return name;
        }).TakeWhile(name => name != IntPtr.Zero).Select(Text).ToArray();

    /// <summary>The names of the photos that the points refer to.</summary>
    public IReadOnlyList<string> Photos { get; }

    public ControlPoint[] GetPoints() =>
        ReadList((ControlPoint[]? list, int capacity, out int count) => pixmoor_match_graph_read(Handle, list, capacity, out count));

    /// <summary>A graph of the same photos with these points in the place of all its own.</summary>
    public MatchGraph WithPoints(IEnumerable<ControlPoint> points)
    {
        ControlPoint[] list = points.ToArray();
        Check(pixmoor_match_graph_with_points(Handle, list, list.Length, out Handle changed));
        return new MatchGraph(changed);
    }

    /// <summary>Finds the panoramas and their cameras, on the host.</summary>
    public Project Optimise(StitchOptions? options = null, CancellationToken cancellation = default)
    {
        using var held = new Arguments();
        var callbacks = new Callbacks();
        callbacks.Check(pixmoor_optimise(Handle, (options ?? new()).ToNative(held, callbacks, cancellation), out Handle project));
        return new Project(project);
    }
}
