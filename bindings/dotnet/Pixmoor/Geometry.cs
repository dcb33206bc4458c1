using System;
using System.Collections.Generic;
using System.Linq;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>A model of two views, fitted on the host to matches of which most may be wrong.</summary>
public sealed class Geometry
{
    private readonly GeometryInfo info = new();

    private Geometry(Handle fit)
    {
        using (fit)
        {
            Check(pixmoor_geometry_describe(fit, info));
            Inliers = ReadList((int[]? list, int capacity, out int count) =>
                pixmoor_geometry_inliers(fit, list, capacity, out count), info.Inliers);
            double[] xyz = ReadList((double[]? list, int capacity, out int count) =>
                pixmoor_geometry_points(fit, list, capacity, out count));
            Points = Enumerable.Range(0, xyz.Length / 3).Select(i => VectorAt(xyz, 3 * i)).ToArray();
        }
    }

    /// <summary>Only an essential matrix needs the cameras. Without b, both are a.</summary>
    public static Geometry Fit(Correspondence[] points, GeometryOptions? options = null, Intrinsics? a = null,
                               Intrinsics? b = null)
    {
        Check(pixmoor_fit_geometry(points, points.Length, options, a, b, out Handle fit));
        return new Geometry(fit);
    }

    /// <summary>Fits many pairs on all cores, each as Fit would.</summary>
    public static Geometry[] FitAll(IReadOnlyList<Correspondence[]> pairs, GeometryOptions? options = null,
                                    Intrinsics? a = null, Intrinsics? b = null)
    {
        var fits = new IntPtr[pairs.Count];
        int[] counts = pairs.Select(pair => pair.Length).ToArray();
        Check(pixmoor_fit_geometries(pairs.SelectMany(pair => pair).ToArray(), counts, fits.Length, options, a, b, fits));
        return fits.Select(fit => new Geometry(new Handle(fit))).ToArray();
    }

    /// <summary>A few matches fit any model by chance, so look at the number of inliers too.</summary>
    public bool Found => info.Found;

    /// <summary>Row by row. It takes a to b, as WarpPerspective wants it, or has b' M a = 0.</summary>
    public double[] Matrix => info.Matrix;

    /// <summary>Indices of the points within the threshold, in ascending order.</summary>
    public IReadOnlyList<int> Inliers { get; }
    public double RmsError => info.RmsError;
    public int Samples => info.Samples;

    /// <summary>One homography explains the inliers of a fundamental or essential matrix.</summary>
    public bool IsPlanar => info.IsPlanar;

    /// <summary>For an essential matrix: x in camera a's frame is Rotation x + Translation in b's.</summary>
    public double[] Rotation => info.Rotation;
    public Vector3 Translation => VectorAt(info.Translation, 0);

    /// <summary>For an essential matrix: each inlier in camera a's frame.</summary>
    public IReadOnlyList<Vector3> Points { get; }

    private static Vector3 VectorAt(double[] values, int first) => new(values[first], values[first + 1], values[first + 2]);
}
