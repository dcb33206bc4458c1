using System;
using System.Collections.Generic;
using System.Linq;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>Cameras that are fixed to each other, in the order of their inputs.</summary>
public sealed class Rig : HostObject
{
    internal Rig(Handle handle) : base(handle)
    {
        Check(pixmoor_rig_describe(handle, out Model model, out int cameras, out double rmsPx));
        (Model, RmsPx) = (model, rmsPx);
        Cameras = Camera.List(cameras, (camera, into) => pixmoor_rig_camera(handle, camera, into));
    }

    public Model Model { get; }
    public IReadOnlyList<Camera> Cameras { get; }

    /// <summary>The reprojection error, in the cameras' pixels.</summary>
    public double RmsPx { get; }

    /// <summary>Each moment has one frame of every camera.</summary>
    public static Rig Calibrate(IReadOnlyList<IReadOnlyList<VideoFrame>> moments, CalibrationOptions? options = null)
    {
        int cameras = moments.Count > 0 ? moments[0].Count : 0;
        if (cameras == 0 || moments.Any(moment => moment.Count != cameras))
            throw new InputException("each moment must have one frame of every camera");
        using var held = new Arguments();
        IntPtr[] frames = held.Handles(moments.SelectMany(moment => moment));
        Check(pixmoor_calibrate(moments[0][0].Stream, frames, frames.Length, cameras, options, out Handle rig));
        return new Rig(rig);
    }

    public static Rig Load(string path)
    {
        Check(pixmoor_rig_load(Utf8(path), out Handle rig));
        return new Rig(rig);
    }

    public void Save(string path) => Check(pixmoor_rig_save(Handle, Utf8(path)));
}
