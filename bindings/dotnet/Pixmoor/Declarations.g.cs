// Made by tools/dotnet_declarations.py from include/pixmoor/c. Change those, and run it.
#nullable enable
#pragma warning disable CS0414, CS0649 // The library reads and writes the fields.
using System;
using System.Runtime.InteropServices;

namespace Pixmoor;

public enum ElementType
{
    U8, U16, I32, F32, I16, F16
}

public enum FeatureKind
{
    Sift, Orb
}

/// <summary>How a frame's samples lie in its planes, as pixmoor/video_frame.h describes.</summary>
public enum FramePixels
{
    Rgb, Grey, Nv12, P010, I420, I420_10, I422, I422_10, I444, I444_10, Yuyv, Bgr, Uyvy
}

/// <summary>Auto is BT.601 below 720 lines, and BT.709 from there up.</summary>
public enum ColourMatrix
{
    Auto, Bt601, Bt709, Bt2020
}

public enum ColourRange
{
    Limited, Full
}

/// <summary>Left is as in H.264, and centre as in JPEG.</summary>
public enum ChromaSiting
{
    Left, Centre, TopLeft
}

public enum ColourPrimaries
{
    Unspecified, Bt709, Bt601_625, Bt601_525, Bt2020, DisplayP3, AdobeRgb, Prophoto
}

public enum TransferCurve
{
    Unspecified, Srgb, Linear, Gamma22, Bt709, Pq, Hlg
}

/// <summary>They need at least 4, 3, 2, 7 and 5 matches. A similarity turns, scales and shifts.</summary>
public enum GeometryModel
{
    Homography, Affine, Similarity, Fundamental, Essential
}

/// <summary>Hue runs to 180 in u8, and to 360 in u16 and f32.</summary>
public enum Colours
{
    Grey, Rgb, Bgr, Rgba, Bgra, Ycrcb, Hsv
}

/// <summary>Only a resize takes area.</summary>
public enum Interpolation
{
    Nearest, Linear, Cubic, Area
}

/// <summary>Beyond the ends of a row abcd, these give 00|abcd|00, aa|abcd|dd, ba|abcd|dc, cb|abcd|cb and
/// cd|abcd|ab.</summary>
public enum BorderMode
{
    Constant, Replicate, Reflect, Reflect101, Wrap
}

/// <summary>Integers divided by 0 give 0.</summary>
public enum Operation
{
    Add, Subtract, Multiply, Divide, Distance, Minimum, Maximum
}

public enum ThresholdKind
{
    Binary, BinaryInverse, Truncate, ToZero, ToZeroInverse
}

public enum MorphologyKind
{
    Erode, Dilate, Open, Close
}

public enum Footprint
{
    Rectangle, Ellipse, Cross
}

/// <summary>Placed by a person, a match that was verified, or any other match.</summary>
public enum PointKind
{
    Manual, Inlier, Candidate
}

public enum Projection
{
    Auto, Planar, Cylindrical, Spherical, Mercator, Stereographic, Panini, TransverseMercator
}

/// <summary>A camera that turns on one spot, or a flat scene such as a scan or a conveyor.</summary>
public enum Model
{
    Auto, Rotation, Flat
}

/// <summary>A fisheye is the equidistant one. A dual fisheye is two, back to back.</summary>
public enum Lens
{
    Auto, Rectilinear, Fisheye, Equisolid, Stereographic, DualFisheye
}

/// <summary>Whether photos are bent so that they meet along their seams.</summary>
public enum Parallax
{
    Auto, Off
}

/// <summary>One exposure if the scene fits in it, one in any case, or no change to any value.</summary>
public enum ExposureMode
{
    Auto, Global, Off
}

/// <summary>Moving seams step round what moves. Fixed ones are the rig's own, and several times as
/// fast.</summary>
public enum SeamMode
{
    Moving, Fixed
}

public enum CameraState
{
    Running, Stalled, Ended
}

/// <summary>As in OpenCV, with pixel centres at whole numbers.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct Keypoint
{
    public float X;
    public float Y;
    public float Size;
    public float Angle;
    public float Response;
    public int Octave;
}

/// <summary>Indices of two keypoints, with the distances to the nearest descriptor and to the next.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct Match
{
    public int Query;
    public int Train;
    public float Distance;
    public float SecondDistance;
}

/// <summary>The size, layout and colours of a frame.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class VideoFormat
{
    private readonly int size = Marshal.SizeOf<VideoFormat>();
    public int Width;
    public int Height;
    public FramePixels Pixels = FramePixels.Nv12;
    public ColourMatrix Matrix;
    public ColourRange Range;
    public ChromaSiting Siting;
    public ColourPrimaries Primaries;
    public TransferCurve Transfer;
    /// <summary>Whether it is stored with left and right exchanged.</summary>
    public bool Mirrored;
    /// <summary>A pixel's width over its height.</summary>
    public double PixelAspect = 1;
}

/// <summary>How a video is encoded and tagged.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class VideoWriterOptions
{
    private readonly int size = Marshal.SizeOf<VideoWriterOptions>();
    /// <summary>As x264's CRF, from 1 to 51: lower is better.</summary>
    public int Quality = 20;
    /// <summary>8, 10, or 0 for 10 where the frames are HDR and the output can hold that.</summary>
    public int BitDepth;
    /// <summary>Tags the video to be turned.</summary>
    public int QuarterTurns;
    /// <summary>This and the next are of RGB arrays. A frame has its own.</summary>
    public ColourPrimaries RgbPrimaries;
    public TransferCurve RgbTransfer;
    /// <summary>The encoder holds no frame back.</summary>
    public bool Live;
    /// <summary>Replaces a video that pixmoor did not write.</summary>
    public bool Force;
    /// <summary>Tags the video as a sphere, which lacks the next two shares of its height.</summary>
    public bool IsSphere;
    public double MissingTop;
    public double MissingBottom;
}

/// <summary>One scene point in two images.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct Correspondence
{
    public double Ax;
    public double Ay;
    public double Bx;
    public double By;
    /// <summary>The standard deviation of the positions, in pixels; 0 means 1.</summary>
    public double Sigma;
    /// <summary>Lowe's distance ratio. Matches with a low one are sampled more often.</summary>
    public double Ambiguity;
}

/// <summary>What is fitted, and how.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class GeometryOptions
{
    private readonly int size = Marshal.SizeOf<GeometryOptions>();
    public GeometryModel Model = GeometryModel.Homography;
    /// <summary>An inlier's largest error in pixels; 0 chooses by the model.</summary>
    public double Threshold;
    /// <summary>That no better model has been missed.</summary>
    public double Confidence = 0.999;
    /// <summary>0 chooses by the model.</summary>
    public int MaxSamples;
    /// <summary>The same points, options and seed give the same result.</summary>
    public uint Seed;
}

/// <summary>How a kernel is applied.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class FilterOptions
{
    private readonly int size = Marshal.SizeOf<FilterOptions>();
    /// <summary>The weight that lies on the pixel; -1 is the middle.</summary>
    public int AnchorX = -1;
    public int AnchorY = -1;
    public BorderMode Border = BorderMode.Reflect101;
    /// <summary>Added to each sum.</summary>
    public double Offset;
    /// <summary>Gives f32, and not the source's type.</summary>
    public bool AsFloat;
}

/// <summary>Connected pixels, with their bounding box.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct ConnectedComponent
{
    public int Label;
    public int X;
    public int Y;
    public int Width;
    public int Height;
    /// <summary>In pixels.</summary>
    public int Area;
    public double CentroidX;
    public double CentroidY;
}

/// <summary>A place to a fraction of a pixel, with its score.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct Peak
{
    public double X;
    public double Y;
    public double Score;
}

/// <summary>Which peaks are kept.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class PeakOptions
{
    private readonly int size = Marshal.SizeOf<PeakOptions>();
    /// <summary>0 keeps all.</summary>
    public int MaxCount;
    public double LeastScore = 0.8;
    /// <summary>From a better peak, along both axes. For a template, 0 is half of its sides.</summary>
    public double LeastDistance;
}

/// <summary>The rigid motion that takes a reference onto another picture.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class Alignment
{
    private readonly int size = Marshal.SizeOf<Alignment>();
    /// <summary>How far the reference's centre has moved, in pixels.</summary>
    public double ShiftX;
    public double ShiftY;
    /// <summary>The turn about that centre, clockwise on the screen.</summary>
    public double Degrees;
    /// <summary>Once aligned. Below about 0.5 the two do not show the same thing.</summary>
    public double Correlation;
    /// <summary>The affine warp from the other picture to the reference.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 6)] public double[] Matrix = new double[6];
}

/// <summary>What counts as a difference.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class DifferenceOptions
{
    private readonly int size = Marshal.SizeOf<DifferenceOptions>();
    /// <summary>Regions of fewer pixels are left out.</summary>
    public int LeastArea = 8;
    /// <summary>As a share of white, after a slight blur.</summary>
    public double Threshold = 0.06;
    /// <summary>The pixels by which an edge may be out of place.</summary>
    public double Tolerance = 0.5;
    /// <summary>The largest turn that is sought.</summary>
    public double MaxDegrees = 10;
    /// <summary>The value of white; 0 infers it.</summary>
    public double DataRange;
}

/// <summary>The K and D of OpenCV's fisheye model, and the K of the undistorted picture.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class FisheyeIntrinsics
{
    private readonly int size = Marshal.SizeOf<FisheyeIntrinsics>();
    public double Fx;
    public double Fy;
    public double Cx;
    public double Cy;
    /// <summary>k1, k2, k3, k4.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 4)] public double[] Distortion = new double[4];
    /// <summary>If this and the next three are 0, they are the fisheye's own.</summary>
    public double ViewFx;
    public double ViewFy;
    public double ViewCx;
    public double ViewCy;
}

/// <summary>How a warp reads its source.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class Sampling
{
    private readonly int size = Marshal.SizeOf<Sampling>();
    public Interpolation Interpolation = Interpolation.Linear;
    public BorderMode Border = BorderMode.Constant;
    /// <summary>Each channel's value outside the image, for a constant border.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 4)] public float[] Fill = new float[4];
}

/// <summary>A camera's focal lengths and centre in pixels, and its distortion.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class Intrinsics
{
    private readonly int size = Marshal.SizeOf<Intrinsics>();
    public double Fx;
    public double Fy;
    public double Cx;
    public double Cy;
    /// <summary>k1, k2, p1, p2, k3, k4, k5, k6.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 8)] public double[] Distortion = new double[8];
}

/// <summary>For finding the points that photos share.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class MatchingOptions
{
    private readonly int size = Marshal.SizeOf<MatchingOptions>();
    /// <summary>For each photo. ORB takes twice as many.</summary>
    public int MaxFeatures = 2000;
    /// <summary>Photos are reduced until the detector sees at most this many.</summary>
    public double WorkingPixels = 2e6;
    /// <summary>For SIFT.</summary>
    public float ContrastThreshold = 0.02F;
    /// <summary>For ORB.</summary>
    public int FastThreshold = 7;
    /// <summary>This and the next three are for a second pass over unconnected photos.</summary>
    public int RescueMaxFeatures = 10000;
    public double RescueWorkingPixels = 4e6;
    public float RescueContrastThreshold = 0.003F;
    public int RescueFastThreshold = 2;
    /// <summary>With more photos, only a shortlist of pairs is matched.</summary>
    public int ExhaustiveLimit = 16;
    /// <summary>In diagonals.</summary>
    public double InlierThreshold = 0.0025;
    public double FisheyeInlierThreshold = 0.008;
    /// <summary>How well an overlap must agree where it has no inliers.</summary>
    public double MinPhotometricScore = 0.04;
    /// <summary>The same where matches do not move, as on a watermark.</summary>
    public double MinPhotometricScoreIfStatic = 0.3;
    /// <summary>A pair whose inliers cover this share of the overlap always passes.</summary>
    public double SufficientCoverage = 0.4;
}

/// <summary>For finding the cameras.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class OptimiseOptions
{
    private readonly int size = Marshal.SizeOf<OptimiseOptions>();
    /// <summary>This and the next three say what may change beside the poses.</summary>
    public bool RefineFocal = true;
    public bool RefineDistortion = true;
    public bool RefineOddDistortion = true;
    public bool RefineCentre = true;
    /// <summary>Of iteratively reweighted least squares.</summary>
    public int MaxRounds = 6;
    /// <summary>The rounds stop once no camera turns by more.</summary>
    public double ConvergedDegrees = 0.02;
    /// <summary>A fuller model must cut the cost to this share.</summary>
    public double FullerModelCostRatio = 0.8;
    /// <summary>The median error of a pair that agrees, in diagonals.</summary>
    public double MaxConsistentError = 0.015;
    /// <summary>Of a pair that is tried as a loop's closure, in diagonals.</summary>
    public double MaxLoopError = 1.5;
    /// <summary>The final fit takes matches within this many diagonals.</summary>
    public double MatchCutoff = 0.03;
    /// <summary>Separate focal lengths must cut the cost by this factor.</summary>
    public double ZoomCostRatio = 2;
    public double PriorStrength = 0.35;
    /// <summary>The camera rotates if that cuts a similarity's error to this share.</summary>
    public double PerspectiveErrorRatio = 0.8;
    /// <summary>Above this error, in diagonals, the flat model is tried too.</summary>
    public double PoorFit = 0.008;
    /// <summary>The least correlation of an overlap that fits poorly.</summary>
    public double MinAgreement = 0.3;
}

/// <summary>For estimating exposure, white balance and vignetting.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class PhotometryOptions
{
    private readonly int size = Marshal.SizeOf<PhotometryOptions>();
    public int SamplesPerOverlap = 300;
    /// <summary>Darker values, out of 255, are not used.</summary>
    public int MinLevel = 6;
    /// <summary>Draws gains towards 1, or towards what EXIF implies.</summary>
    public double GainPrior = 0.003;
    /// <summary>Draws a photo's three gains together.</summary>
    public double WhiteBalancePrior = 0.015;
    /// <summary>Draws the two coefficients towards 0.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public double[] VignettingPrior = new double[2] {1e-4, 1e-3};
}

/// <summary>For finding seams. Costs are in levels of colour difference.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class SeamOptions
{
    private readonly int size = Marshal.SizeOf<SeamOptions>();
    /// <summary>Of graph cuts. With 0, seams run midway through the overlaps.</summary>
    public int MaxPasses = 3;
    /// <summary>In cells of the label map.</summary>
    public int BlendRadius = 6;
    /// <summary>Of a seam along a photo's edge.</summary>
    public int EdgeCost = 150;
    /// <summary>Of showing a saturated cell.</summary>
    public int ClippedCost = 2;
    /// <summary>How often seams are cut again round steps that remain.</summary>
    public int MaxRepairs = 1;
}

/// <summary>For blending.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class RenderOptions
{
    private readonly int size = Marshal.SizeOf<RenderOptions>();
    /// <summary>Of the multi-band blend, up to 8; 0 chooses by the photos' size.</summary>
    public int Bands;
    /// <summary>Gives linear light in f16, with no tone mapping.</summary>
    public bool Linear;
    /// <summary>Otherwise this share of the panorama stays below white.</summary>
    public double WhiteFraction = 0.995;
}

/// <summary>One point of the scene in two photos.</summary>
[StructLayout(LayoutKind.Sequential)]
public struct ControlPoint
{
    public int PhotoA;
    public int PhotoB;
    public double Ax;
    public double Ay;
    public double Bx;
    public double By;
    /// <summary>The standard deviation of its positions; 0 means 1.</summary>
    public double SigmaPx;
    /// <summary>Lowe's distance ratio, for a match of features.</summary>
    public double Ambiguity;
    public PointKind Kind;
}

/// <summary>The correction of one photo, in linear light.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class Exposure
{
    private readonly int size = Marshal.SizeOf<Exposure>();
    /// <summary>For red, green and blue.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] public double[] Gain = new double[3] {1, 1, 1};
    /// <summary>The lens passes exp(v[0] r^2 + v[1] r^4), at r half diagonals from the centre.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public double[] Vignetting = new double[2];
    /// <summary>Further factors for the part of the panorama that this photo shows.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] public double[] LocalGain = new double[3] {1, 1, 1};
}

/// <summary>How a rig is found.</summary>
[StructLayout(LayoutKind.Sequential)]
public sealed partial class CalibrationOptions
{
    private readonly int size = Marshal.SizeOf<CalibrationOptions>();
    public Model Model;
    public Lens Lens;
    public FeatureKind Features;
    /// <summary>For each camera: the clockwise turns that make its frames upright.</summary>
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 16)] public int[] QuarterTurns = new int[16];
    /// <summary>For a video stitcher, as are the next two: how many frames of each camera to pool.</summary>
    public int Moments = 3;
    /// <summary>The frames that it reads can still be pulled, unless a camera is live.</summary>
    public bool KeepsFrames = true;
    /// <summary>The seconds to wait for a frame of every camera; 0 means for ever.</summary>
    public double Timeout;
}

internal static partial class Native
{
    /// <summary>A number that may be left unset.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Optional
    {
        public bool IsSet;
        public double Value;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class DeviceInfo
    {
        private readonly int size = Marshal.SizeOf<DeviceInfo>();
        public bool IsGpu;
        public IntPtr Id;
        public IntPtr Name;
        public ulong ToDeviceBytes;
        public ulong ToHostBytes;
        public ulong HostWaits;
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct Pixels
    {
        public IntPtr Data;
        public int Width;
        public int Height;
        public int Channels;
        public ElementType Type;
        public long Pitch;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class SeriesInfo
    {
        private readonly int size = Marshal.SizeOf<SeriesInfo>();
        public int Number;
        public IntPtr Modality;
        public IntPtr Description;
        public IntPtr Warnings;
        public IntPtr Problem;
        public int Columns;
        public int Rows;
        public int Slices;
        public int TimePoints;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class SiftOptions
    {
        private readonly int size = Marshal.SizeOf<SiftOptions>();
        public int MaxFeatures;
        public float ContrastThreshold = 0.04F;
        public float EdgeThreshold = 10;
        public bool DoubleImage = true;
        public bool Root;
        public IntPtr Mask;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class OrbOptions
    {
        private readonly int size = Marshal.SizeOf<OrbOptions>();
        public int MaxFeatures = 2000;
        public int Levels = 8;
        public float ScaleFactor = 1.2F;
        public int FastThreshold = 20;
        public bool Spread;
        public IntPtr Mask;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class VideoReaderOptions
    {
        private readonly int size = Marshal.SizeOf<VideoReaderOptions>();
        public bool SoftwareDecoding;
        public IntPtr DemuxerOptions;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class VideoReaderInfo
    {
        private readonly int size = Marshal.SizeOf<VideoReaderInfo>();
        public int QuarterTurns;
        public double FrameRate;
        public double Duration;
        public bool IsLive;
        public bool HasAudio;
        public IntPtr Decoder;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class GeometryInfo
    {
        private readonly int size = Marshal.SizeOf<GeometryInfo>();
        public bool Found;
        public int Inliers;
        public int Samples;
        public bool IsPlanar;
        public double RmsError;
        [MarshalAs(UnmanagedType.ByValArray, SizeConst = 9)] public double[] Matrix = new double[9];
        [MarshalAs(UnmanagedType.ByValArray, SizeConst = 9)] public double[] Rotation = new double[9];
        [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] public double[] Translation = new double[3];
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class SauvolaOptions
    {
        private readonly int size = Marshal.SizeOf<SauvolaOptions>();
        public int Radius = 25;
        public double K = 0.15;
        public double Gamma = 1;
        public double Offset;
        public double DataRange;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class LayoutInfo
    {
        private readonly int size = Marshal.SizeOf<LayoutInfo>();
        public Model Model;
        public int Cameras;
        public bool HasPhotometry;
        public int SeamColumns;
        public int SeamRows;
        public double RmsPx;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class StitchOptions
    {
        private readonly int size = Marshal.SizeOf<StitchOptions>();
        public Projection Projection;
        public Model Model;
        public FeatureKind Features;
        public bool Fisheye;
        public bool FullSphere;
        public int Width;
        public bool Crop;
        public bool Alpha;
        public ulong MaxMemoryBytes;
        public IntPtr Progress;
        public IntPtr User;
        public Lens Lens;
        public Parallax Parallax;
        public ExposureMode Exposure;
        public bool KeepLocation;
        public bool Fill;
        [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public int[] Grid = new int[2];
        public IntPtr Positions;
        public IntPtr Masks;
        public Optional Yaw;
        public Optional Pitch;
        public Optional Roll;
        [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public double[] Fov = new double[2];
        public IntPtr Matching;
        public IntPtr Optimisation;
        public IntPtr Photometry;
        public IntPtr Seams;
        public IntPtr Rendering;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class PanoramaInfo
    {
        private readonly int size = Marshal.SizeOf<PanoramaInfo>();
        public int Width;
        public int Height;
        public Projection Projection;
        public Model Model;
        public bool FullCircle;
        public int Cameras;
        public double RmsPx;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class CameraInfo
    {
        private readonly int size = Marshal.SizeOf<CameraInfo>();
        public int Index;
        public IntPtr Name;
        public double FocalPx;
        public double Distortion;
        [MarshalAs(UnmanagedType.ByValArray, SizeConst = 9)] public double[] Matrix = new double[9];
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class VideoInput
    {
        private readonly int size = Marshal.SizeOf<VideoInput>();
        public bool Live;
        public IntPtr Format;
        public double FrameRate = 30;
        public double Offset;
        public double StallTimeout;
        public IntPtr Name;
        public IntPtr Mask;
    }

    [StructLayout(LayoutKind.Sequential)]
    public sealed partial class VideoOptions
    {
        private readonly int size = Marshal.SizeOf<VideoOptions>();
        public FramePixels Pixels = FramePixels.Nv12;
        public SeamMode Seams;
        public bool Track;
        public bool Steady;
        public int QueueLength = 3;
        public double Tolerance;
        public Projection Projection;
        public bool FullSphere;
        public int Width;
        public bool Crop;
        public Optional Yaw;
        public Optional Pitch;
        public Optional Roll;
        [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public double[] Fov = new double[2];
        public IntPtr Stage;
        public IntPtr OnCamera;
        public IntPtr User;
    }

    [UnmanagedFunctionPointer(C)]
    public delegate int Progress(IntPtr stage, double done, IntPtr user);
    [UnmanagedFunctionPointer(C)]
    public delegate int FrameStage(IntPtr stream, IntPtr panorama, IntPtr user);
    [UnmanagedFunctionPointer(C)]
    public delegate int CameraEvent(int camera, CameraState state, IntPtr user);
    [DllImport(Library, CallingConvention = C)] public static extern IntPtr pixmoor_version();
    [DllImport(Library, CallingConvention = C)] public static extern IntPtr pixmoor_last_error();
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_release(IntPtr handle);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_device_open(byte[] name, out Handle device);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_device_describe(Handle device, [In, Out] DeviceInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stream_create(Handle device, out Handle stream);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stream_from_cuda(Handle device, IntPtr yours, out Handle stream);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stream_synchronize(Handle stream);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_create(Handle stream, in Pixels form, out Handle array);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_upload(Handle stream, in Pixels pixels, out Handle array);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_view_host(Handle device, in Pixels pixels, out Handle array);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_view_cuda(Handle device, in Pixels pixels, out Handle array);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_describe(Handle array, out Pixels pixels);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_region(Handle array, int x, int y, int width, int height, out Handle region);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_hand_to(Handle array, Handle stream);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_download(Handle stream, Handle array, in Pixels pixels);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_to_dlpack(Handle array, Handle consumer, out IntPtr tensor);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_array_from_dlpack(Handle device, IntPtr tensor, out Handle array);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_read_image(Handle stream, byte[] path, out Handle array);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_write_image(Handle stream, Handle array, byte[] path, int jpeg_quality);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_dicom_open(byte[] path, out Handle dicom, out int series_count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_dicom_describe(Handle dicom, int series, [In, Out] SeriesInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_volume_load(Handle stream, Handle dicom, int series, int time_point, out Handle volume);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_volume_slice(Handle volume, int index, out Handle stored, out double slope, out double intercept);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_volume_fit_plane(Handle volume, double[]? normal, int width, int height, out Plane plane);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_volume_reslice(Handle stream, Handle volume, in Plane plane, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_volume_render(Handle stream, Handle volume, in Plane plane, double window_centre, double window_width, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_sift(Handle stream, Handle image, SiftOptions? options, out Handle features);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_orb(Handle stream, Handle image, OrbOptions? options, out Handle features);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_features_read(Handle stream, Handle features, [Out] Keypoint[]? keypoints, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_features_descriptors(Handle stream, Handle features, out Handle descriptors);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_match_features(Handle stream, Handle query, Handle train, float ratio, bool cross_check, out Handle matches);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_matches_read(Handle stream, Handle matches, [Out] Match[]? list, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_format_plane(VideoFormat? format, int index, out Pixels form);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_frame_from_planes(VideoFormat? format, IntPtr[]? planes, int count, out Handle frame);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_frame_from_rgb(Handle stream, Handle rgb, VideoFormat? format, out Handle frame);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_frame_convert(Handle stream, Handle source, VideoFormat? format, out Handle frame);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_frame_to_rgb(Handle stream, Handle frame, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_frame_describe(Handle frame, [In, Out] VideoFormat format, out double time);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_frame_plane(Handle frame, int index, out Handle plane);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_reader_open(Handle device, byte[] location, VideoReaderOptions? options, out Handle reader);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_reader_describe(Handle reader, [In, Out] VideoFormat format, [In, Out] VideoReaderInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_reader_read(Handle reader, out Handle frame);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_reader_seek(Handle reader, double time);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_reader_stop(Handle reader);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_writer_open(Handle device, byte[] location, double frame_rate, VideoWriterOptions? options, Handle audio_from, out Handle writer);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_writer_write(Handle writer, Handle frame, double time);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_writer_write_rgb(Handle writer, Handle rgb, double time);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_writer_finish(Handle writer);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_matched_points(Handle stream, Handle matches, [Out] Correspondence[]? points, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_fit_geometry(Correspondence[]? points, int count, GeometryOptions? options, Intrinsics? a, Intrinsics? b, out Handle geometry);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_fit_geometries(Correspondence[]? points, int[]? counts, int pairs, GeometryOptions? options, Intrinsics? a, Intrinsics? b, [Out] IntPtr[]? geometries);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_geometry_describe(Handle geometry, [In, Out] GeometryInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_geometry_inliers(Handle geometry, [Out] int[]? inliers, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_geometry_points(Handle geometry, [Out] double[]? coordinates, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_filter_2d(Handle stream, Handle source, Handle kernel, FilterOptions? options, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_canny(Handle stream, Handle source, double low, double high, int size, bool l2_gradient, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_connected_components(Handle stream, Handle mask, int connectivity, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_component_statistics(Handle stream, Handle labels, [Out] ConnectedComponent[]? components, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_match_template(Handle stream, Handle image, Handle pattern, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_find_peaks(Handle stream, Handle scores, PeakOptions? options, [Out] Peak[]? peaks, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_find_template(Handle stream, Handle image, Handle pattern, PeakOptions? options, [Out] Peak[]? peaks, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_phase_correlate(Handle stream, Handle a, Handle b, bool hann_window, out Peak shift);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_align_rigidly(Handle stream, Handle reference, Handle picture, double max_degrees, [In, Out] Alignment alignment);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_find_differences(Handle stream, Handle reference, Handle picture, DifferenceOptions? options, out Handle differences);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_differences_alignment(Handle differences, [In, Out] Alignment alignment);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_differences_regions(Handle differences, [Out] ConnectedComponent[]? regions, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_differences_aligned(Handle differences, out Handle aligned);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_differences_labels(Handle differences, out Handle labels);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_fisheye_undistortion_map(Handle stream, FisheyeIntrinsics? camera, int width, int height, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_undistort_fisheye(Handle stream, Handle source, FisheyeIntrinsics? camera, Sampling? sampling, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_copy(Handle stream, Handle source, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_convert(Handle stream, Handle source, ElementType type, double scale, double offset, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_convert_colours(Handle stream, Handle source, Colours from, Colours to, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_combine(Handle stream, Handle a, Operation operation, Handle b, double weight_a, double weight_b, double offset, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_look_up(Handle stream, Handle source, Handle table, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_threshold(Handle stream, Handle source, double level, double high, ThresholdKind kind, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_threshold_at(Handle stream, Handle source, Handle level, double high, ThresholdKind kind, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_histogram(Handle stream, Handle source, int bins, double low, double high, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_otsu(Handle stream, Handle source, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_summarise(Handle stream, Handle source, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_resize(Handle stream, Handle source, int width, int height, Interpolation interpolation, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_remap(Handle stream, Handle source, Handle map, Sampling? sampling, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_warp_affine(Handle stream, Handle source, double[]? matrix, int width, int height, Sampling? sampling, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_warp_perspective(Handle stream, Handle source, double[]? matrix, int width, int height, Sampling? sampling, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_undistortion_map(Handle stream, Intrinsics? camera, int width, int height, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_undistort(Handle stream, Handle source, Intrinsics? camera, Sampling? sampling, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_gaussian_blur(Handle stream, Handle source, double sigma, int size, BorderMode border, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_box_blur(Handle stream, Handle source, int width, int height, BorderMode border, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_median_blur(Handle stream, Handle source, int size, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_sobel(Handle stream, Handle source, int dx, int dy, int size, BorderMode border, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_unsharp_mask(Handle stream, Handle source, double sigma, double amount, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_morphology(Handle stream, Handle source, MorphologyKind kind, int width, int height, Footprint footprint, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_pyramid_down(Handle stream, Handle source, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_pyramid_up(Handle stream, Handle source, int width, int height, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_gaussian_pyramid(Handle stream, Handle source, [Out] IntPtr[]? levels, int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_laplacian_pyramid(Handle stream, Handle source, [Out] IntPtr[]? levels, int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_collapse_pyramid(Handle stream, IntPtr[]? levels, int count, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_sauvola(Handle stream, Handle source, SauvolaOptions? options, ref IntPtr result);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_psnr(Handle stream, Handle a, Handle b, out double psnr);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_ssim(Handle stream, Handle a, Handle b, out double ssim);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_similarity(Handle stream, Handle a, Handle b, out double similarity);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_from_files(Handle stream, IntPtr[]? files_or_folders, int count, StitchOptions? options, out Handle stitcher);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_from_arrays(Handle stream, IntPtr[]? photos, int count, StitchOptions? options, out Handle stitcher);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_from_project(Handle stream, Handle project, StitchOptions? options, out Handle stitcher);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_match(Handle stitcher, out Handle graph);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_match_graph_photo(Handle graph, int photo, out IntPtr name);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_match_graph_read(Handle graph, [Out] ControlPoint[]? points, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_match_graph_with_points(Handle graph, ControlPoint[]? points, int count, out Handle changed);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_optimise(Handle graph, StitchOptions? options, out Handle project);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_align(Handle stitcher, out Handle project);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_estimate_photometry(Handle stitcher, Handle project, int layout);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_find_seams(Handle stitcher, Handle project, int layout);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_render(Handle stitcher, Handle project, int layout, out Handle panoramas);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitcher_write(Handle stitcher, Handle project, int layout, byte[] path, int jpeg_quality);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_load(byte[] path, out Handle project);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_save(Handle project, byte[] path);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_with_photos(Handle project, IntPtr[]? files, int count, out Handle changed);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_count(Handle project, out int layouts, out int left_out);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_left_out(Handle project, int index, out IntPtr name, out IntPtr reason);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_describe(Handle project, int layout, [In, Out] LayoutInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_camera(Handle project, int layout, int camera, [In, Out] CameraInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_set_camera(Handle project, int layout, int camera, double focal_px, double distortion, double[]? matrix);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_exposure(Handle project, int layout, int camera, [In, Out] Exposure exposure);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_set_exposure(Handle project, int layout, int camera, Exposure? exposure);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_labels(Handle project, int layout, [Out] int[]? labels, int capacity, out int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_project_set_labels(Handle project, int layout, int[]? labels, int count);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitch_files(Handle stream, IntPtr[]? files_or_folders, int count, StitchOptions? options, out Handle panoramas);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_stitch_arrays(Handle stream, IntPtr[]? photos, int count, StitchOptions? options, out Handle panoramas);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_panoramas_count(Handle panoramas, out int count, out int left_out);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_panoramas_left_out(Handle panoramas, int index, out IntPtr name, out IntPtr reason);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_panorama_describe(Handle panoramas, int index, [In, Out] PanoramaInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_panorama_camera(Handle panoramas, int index, int camera, [In, Out] CameraInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_panorama_image(Handle panoramas, int index, out Handle image);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_panorama_save(Handle panoramas, int index, byte[] path, int jpeg_quality);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_calibrate(Handle stream, IntPtr[]? frames, int count, int cameras, CalibrationOptions? options, out Handle rig);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_rig_load(byte[] path, out Handle rig);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_rig_save(Handle rig, byte[] path);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_rig_describe(Handle rig, out Model model, out int cameras, out double rms_px);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_rig_camera(Handle rig, int camera, [In, Out] CameraInfo info);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_create(Handle device, Handle rig, IntPtr inputs, int count, VideoOptions? options, out Handle stitcher);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_calibrate(Handle stitcher, CalibrationOptions? options, out Handle rig);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_set_rig(Handle stitcher, Handle rig);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_format(Handle stitcher, [In, Out] VideoFormat format);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_sphere(Handle stitcher, out bool is_sphere, out double missing_top, out double missing_bottom);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_push(Handle stitcher, int camera, Handle frame, double time, out bool taken);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_push_host(Handle stitcher, int camera, Pixels[]? planes, int count, double time, out bool taken);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_end(Handle stitcher, int camera);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_close(Handle stitcher);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_pull(Handle stitcher, double timeout, out Handle panorama, out bool ended);
    [DllImport(Library, CallingConvention = C)] public static extern int pixmoor_video_stitcher_dropped(Handle stitcher, out ulong dropped);
}
