using System;
using System.Collections.Generic;
using System.Linq;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>Disposing it disposes its panoramas' images.</summary>
public sealed class StitchResult : DeviceObject
{
    internal StitchResult(Handle stream, Handle handle) : base(stream, handle)
    {
        Check(pixmoor_panoramas_count(handle, out int count, out int leftOut));
        Panoramas = Enumerable.Range(0, count).Select(index => new Panorama(this, index)).ToArray();
        LeftOut = ListLeftOut(pixmoor_panoramas_left_out, handle, leftOut);
    }

    internal delegate int LeftOutReader(Handle handle, int index, out IntPtr name, out IntPtr reason);

    /// <summary>At least one; that of most photos first.</summary>
    public IReadOnlyList<Panorama> Panoramas { get; }

    /// <summary>The photos that are in no panorama.</summary>
    public IReadOnlyList<(string Name, string Reason)> LeftOut { get; }

    public override void Dispose()
    {
        foreach (Panorama panorama in Panoramas) panorama.Image.Dispose();
        base.Dispose();
    }

    internal static (string, string)[] ListLeftOut(LeftOutReader read, Handle handle, int count) =>
        Enumerable.Range(0, count).Select(index =>
        {
            Check(read(handle, index, out IntPtr name, out IntPtr reason));
            return (Text(name), Text(reason));
        }).ToArray();
}

public sealed class Panorama
{
    private readonly Handle panoramas;
    private readonly int index;

    internal Panorama(StitchResult result, int index)
    {
        (panoramas, this.index) = (result.Handle, index);
        var info = new PanoramaInfo();
        Check(pixmoor_panorama_describe(panoramas, index, info));
        (Projection, Model) = (info.Projection, info.Model);
        (FullCircle, RmsPx) = (info.FullCircle, info.RmsPx);
        Cameras = Camera.List(info.Cameras, (camera, into) => pixmoor_panorama_camera(panoramas, index, camera, into));
        Check(pixmoor_panorama_image(panoramas, index, out Handle image));
        Image = new DeviceArray(result.Stream, image);
    }

    /// <summary>RGB or RGBA, black where nothing was seen.</summary>
    public DeviceArray Image { get; }
    public IReadOnlyList<Camera> Cameras { get; }
    public Projection Projection { get; }
    public Model Model { get; }
    public bool FullCircle { get; }

    /// <summary>The reprojection error, in the photos' pixels.</summary>
    public double RmsPx { get; }

    /// <summary>Writes JPEG, PNG or TIFF, by the extension, with the photos' metadata.</summary>
    public void Save(string path, int jpegQuality = 92) =>
        Check(pixmoor_panorama_save(panoramas, index, Utf8(path), jpegQuality));
}

/// <summary>A photo's place. Its axes are x right, y down, z forward.</summary>
public sealed class Camera
{
    private Camera(CameraInfo info)
    {
        (Name, Index, FocalPx) = (Text(info.Name), info.Index, info.FocalPx);
        (Distortion, Matrix) = (info.Distortion, info.Matrix);
    }

    internal static Camera[] List(int count, Func<int, CameraInfo, int> describe) =>
        Enumerable.Range(0, count).Select(camera =>
        {
            var info = new CameraInfo();
            Check(describe(camera, info));
            return new Camera(info);
        }).ToArray();

    public string Name { get; }

    /// <summary>Among the photos that were given.</summary>
    public int Index { get; }
    public double FocalPx { get; }
    public double Distortion { get; }

    /// <summary>Row by row: the rotation to the panorama's frame, or a flat scene's homography.</summary>
    public IReadOnlyList<double> Matrix { get; }
}
