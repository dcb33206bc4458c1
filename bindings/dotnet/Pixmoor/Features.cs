using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>Keypoints and their descriptors, on a device. The first read waits for the detector.</summary>
public sealed class Features : DeviceObject
{
    internal Features(Handle stream, Handle handle) : base(stream, handle) { }

    public int Count
    {
        get
        {
            Check(pixmoor_features_read(Stream, Handle, null, 0, out int count));
            return count;
        }
    }

    public Keypoint[] GetKeypoints()
    {
        var keypoints = new Keypoint[Count];
        Check(pixmoor_features_read(Stream, Handle, keypoints, keypoints.Length, out _));
        return keypoints;
    }

    /// <summary>A row of 128 or 32 bytes for each keypoint.</summary>
    public DeviceArray GetDescriptors()
    {
        Check(pixmoor_features_descriptors(Stream, Handle, out Handle descriptors));
        return new DeviceArray(Stream, descriptors);
    }

    /// <summary>An exact search, which keeps a match if Distance is below ratio times SecondDistance.</summary>
    public Match[] Match(Features train, float ratio = 0.8f, bool crossCheck = false) =>
        ReadMatches<Match>(pixmoor_matches_read, train, ratio, crossCheck);

    /// <summary>The positions of the same matches, in the same order, for <see cref="Geometry"/>.</summary>
    public Correspondence[] MatchPoints(Features train, float ratio = 0.8f, bool crossCheck = false) =>
        ReadMatches<Correspondence>(pixmoor_matched_points, train, ratio, crossCheck);

    private delegate int MatchReader<T>(Handle stream, Handle matches, T[]? list, int capacity, out int count);

    private T[] ReadMatches<T>(MatchReader<T> read, Features train, float ratio, bool crossCheck)
    {
        Check(pixmoor_match_features(Stream, Handle, train.Handle, ratio, crossCheck, out Handle matches));
        using (matches)
            return ReadList((T[]? list, int capacity, out int count) => read(Stream, matches, list, capacity, out count));
    }
}
