using System;
using System.Collections.Generic;
using System.Linq;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>The results of a stitch's stages, which can be changed, saved and rendered again.</summary>
public sealed class Project : HostObject
{
    internal Project(Handle handle) : base(handle)
    {
        Check(pixmoor_project_count(handle, out int layouts, out int leftOut));
        Layouts = Enumerable.Range(0, layouts).Select(index => new PanoramaLayout(handle, index)).ToArray();
        LeftOut = StitchResult.ListLeftOut(pixmoor_project_left_out, handle, leftOut);
    }

    /// <summary>One for each panorama; that of most photos first.</summary>
    public IReadOnlyList<PanoramaLayout> Layouts { get; }
    public IReadOnlyList<(string Name, string Reason)> LeftOut { get; }

    /// <summary>Reads pixmoor's JSON, or a Hugin .pto.</summary>
    public static Project Load(string path)
    {
        Check(pixmoor_project_load(Utf8(path), out Handle project));
        return new Project(project);
    }

    /// <summary>Writes JSON, with the photos' paths relative to the file.</summary>
    public void Save(string path) => Check(pixmoor_project_save(Handle, Utf8(path)));

    /// <summary>A project for other photos from the same positions, paired by name or else in order.</summary>
    public Project WithPhotos(IEnumerable<string> files)
    {
        using var held = new Arguments();
        IntPtr[] paths = held.Texts(files);
        Check(pixmoor_project_with_photos(Handle, paths, paths.Length, out Handle changed));
        return new Project(changed);
    }
}

/// <summary>The photos of one panorama in a project. It is valid until the project is disposed.</summary>
public sealed class PanoramaLayout
{
    internal PanoramaLayout(Handle project, int index) => (Project, Index) = (project, index);

    public Model Model => Describe().Model;

    /// <summary>The reprojection error, in the photos' pixels.</summary>
    public double RmsPx => Describe().RmsPx;
    public bool HasPhotometry => Describe().HasPhotometry;
    public bool HasSeams => Describe().SeamColumns > 0;

    /// <summary>The width of the grid of GetLabels.</summary>
    public int SeamColumns => Describe().SeamColumns;

    internal Handle Project { get; }
    internal int Index { get; }

    public Camera[] GetCameras() =>
        Camera.List(Describe().Cameras, (camera, into) => pixmoor_project_camera(Project, Index, camera, into));

    /// <summary>The values are as in a Camera.</summary>
    public void SetCamera(int camera, double focalPx, double distortion, IEnumerable<double> matrix) =>
        Check(pixmoor_project_set_camera(Project, Index, camera, focalPx, distortion,
                                         Exactly(9, matrix.ToArray(), nameof(matrix))));

    public Exposure GetExposure(int camera)
    {
        var exposure = new Exposure();
        Check(pixmoor_project_exposure(Project, Index, camera, exposure));
        return exposure;
    }

    public void SetExposure(int camera, Exposure exposure) =>
        Check(pixmoor_project_set_exposure(Project, Index, camera, exposure));

    /// <summary>The camera shown in each cell of a coarse grid, row by row; -1 for the most central one.</summary>
    public int[] GetLabels() =>
        ReadList((int[]? list, int capacity, out int count) => pixmoor_project_labels(Project, Index, list, capacity, out count));

    public void SetLabels(int[] labels) => Check(pixmoor_project_set_labels(Project, Index, labels, labels.Length));

    private LayoutInfo Describe()
    {
        var info = new LayoutInfo();
        Check(pixmoor_project_describe(Project, Index, info));
        return info;
    }
}
