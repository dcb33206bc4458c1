// Tests VIEWS BALL: VIEWS is a folder of overlapping photos, and BALL the DICOM series that the tests write.
// It is plain C# 7, so that Mono's compiler builds it against .NET Framework too.
using System;
using System.IO;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Pixmoor;

static partial class Tests
{
    static string[] views;

    static void Expect(bool holds, string what)
    {
        if (!holds) throw new Exception("failed: " + what);
    }

    static void ExpectThrow<T>(Action action, string text) where T : Exception
    {
        try { action(); }
        catch (T error)
        {
            Expect(error.Message.Contains(text), error.Message + " has " + text);
            return;
        }
        Expect(false, typeof(T).Name + " is thrown");
    }

    static void StridedViewsCopyNothing(Device device)
    {
        const int width = 61, height = 40, stride = 70, offset = 3;
        var page = Enumerable.Repeat((byte)200, stride * height).ToArray();
        page[offset + 20 * stride + 30] = 10;
        var ink = Enumerable.Repeat((byte)7, stride * height).ToArray();
        long moved = device.BytesUploaded + device.BytesDownloaded;
        using (var source = device.View(new PixelBuffer(page, width, height, PixelFormat.Grey8, stride, offset)))
        using (var target = device.View(new PixelBuffer(ink, width, height, PixelFormat.Grey8, stride)))
        {
            GC.Collect();
            Expect(source.Binarize(radius: 5, target: target) == target, "the target is returned");
        }
        // An OpenCL card with memory of its own cannot reach the host's.
        if (!device.Id.StartsWith("opencl"))
            Expect(device.BytesUploaded + device.BytesDownloaded == moved, "no byte is copied");
        for (int i = 0; i < ink.Length; ++i)
            Expect(ink[i] == (i % stride >= width ? 7 : i == 20 * stride + 30 ? 0 : 255), "pixel " + i);
        ExpectThrow<InputException>(() => new PixelBuffer(page, width, 41, PixelFormat.Grey8, stride), "leaves");
    }

    static void BottomUpBgrBecomesRgb(Device device)
    {
        byte[] stored = { 1, 2, 3, 0, 4, 5, 6, 0 };
        var rgb = new byte[6];
        using (var array = device.Upload(new PixelBuffer(stored, 1, 2, PixelFormat.Bgr24, -4, 4)))
            array.CopyTo(new PixelBuffer(rgb, 1, 2, PixelFormat.Rgb24));
        Expect(rgb.SequenceEqual(new byte[] { 6, 5, 4, 3, 2, 1 }), "rows and channels are turned");
    }

    static void FeaturesMatch(Device device)
    {
        using (DeviceArray a = device.ReadImage(views[0]), b = device.ReadImage(views[1]))
        using (DeviceArray bgr = a.Convert(PixelFormat.Bgr24))
        using (Features first = a.Sift(500), same = bgr.Sift(500), second = b.Sift(500), corners = a.Orb(300))
        {
            Expect(first.GetKeypoints().SequenceEqual(same.GetKeypoints()), "BGR has the same keypoints");
            Expect(first.Count == 500 && first.GetDescriptors().ToBytes().Length == 500 * 128, "the cap holds");
            Expect(first.Match(second, crossCheck: true).Length > 30, "neighbours match");
            Expect(corners.Match(corners).Count(one => one.Query == one.Train) > 250, "ORB matches itself");
            Expect(a.Similarity(bgr) > 0.9 && a.Ssim(bgr) > 0.9999 && a.Psnr(b) < 30, "likeness");
            Parallel.For(0, 4, _ => Expect(a.Sift(100).Count == 100, "threads share a device"));
            ExpectThrow<PixmoorException>(() => first.Match(corners), "");
        }
    }

    static void Stitches(Device device)
    {
        double done = 0;
        var options = new StitchOptions { Width = 400, Progress = (stage, share) => done = share };
        using (StitchResult result = device.Stitch(views.Take(3).Select(device.ReadImage), options))
        {
            Panorama panorama = result.Panoramas.Single();
            Expect(panorama.Image.Width == 400 && panorama.Cameras.Count == 3 && done > 0.5, "a panorama");
            Expect(Math.Abs(panorama.Cameras[1].Matrix.Take(3).Sum(x => x * x) - 1) < 1e-9, "a rotation");
            panorama.Save("pänorama.png");
            Expect(File.Exists("pänorama.png"), "the name is kept");
        }
        ExpectThrow<OperationCanceledException>(() => device.Stitch(views, null, new CancellationToken(true)), "");
        options.Progress = (stage, share) => { throw new FormatException("mine"); };
        ExpectThrow<FormatException>(() => device.Stitch(views, options), "mine");
        ExpectThrow<InputException>(() => device.Stitch(new[] { "äbsent.jpg" }), "äbsent.jpg");
    }

    static void ShowsDicom(Device device, string ball)
    {
        DicomSeries series = DicomSeries.Find(ball).Single();
        using (Volume volume = device.Load(series))
        {
            double slope, intercept;
            Expect(volume.GetSlice(0, out slope, out intercept).Width == series.Columns, "a slice");
            Plane plane = volume.FitPlane(Vector3.Coronal, 33, 33);
            var values = new float[33 * 33];
            volume.Reslice(plane).CopyTo(new PixelBuffer(values, 33, 33, PixelFormat.GreyFloat));
            byte[] picture = volume.Render(plane, values[16 * 33 + 16], 100).ToBytes();
            Expect(Math.Abs(picture[4 * (16 * 33 + 16)] - 128) <= 2, "the window's centre is grey");
            Expect(values[16 * 33 + 16] > values.Where(x => !float.IsNaN(x)).Min() + 100, "the ball is dense");
        }
    }

    static void ArraysOutliveTheirDevice()
    {
        Device device = Device.Open();
        DeviceArray array = device.Upload(new PixelBuffer(new byte[] { 9 }, 1, 1, PixelFormat.Grey8));
        device.Dispose();
        Expect(array.ToBytes()[0] == 9, "the array is whole");
        ExpectThrow<ObjectDisposedException>(() => device.Synchronize(), "");
        array.Dispose();
        array.Dispose();
        ExpectThrow<ObjectDisposedException>(() => array.ToBytes(), "");
        ExpectThrow<DeviceException>(() => Device.Open("cpu:7"), "cpu:7");
    }

    static void Main(string[] arguments)
    {
        views = Directory.GetFiles(arguments[0]).OrderBy(name => name).ToArray();
        using (Device device = Device.Open())
        {
            StridedViewsCopyNothing(device);
            BottomUpBgrBecomesRgb(device);
            FeaturesMatch(device);
            Stitches(device);
            OperatorsGiveKnownValues(device);
            OperatorsKeepTheOrderOfChannels(device);
            WarpsAndPyramids(device);
            Inspects(device);
            FitsGeometry(device);
            StitchesInStages(device);
            StitchesVideo(device);
            WritesAndReadsVideo(device);
            ShowsDicom(device, arguments[1]);
        }
        ArraysOutliveTheirDevice();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Console.WriteLine("passed with " + Device.Version);
    }
}
