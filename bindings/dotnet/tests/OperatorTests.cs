using System;
using System.Linq;
using Pixmoor;

static partial class Tests
{
    static DeviceArray Grey(Device device, int width, params byte[] values) =>
        device.Upload(new PixelBuffer(values, width, values.Length / width, PixelFormat.Grey8));

    static void ExpectBytes(DeviceArray array, string what, params byte[] expected) =>
        Expect(array.ToBytes().SequenceEqual(expected), what + ", but gives " + string.Join(" ", array.ToBytes()));

    static void ExpectNear(double found, double expected, double tolerance, string what) =>
        Expect(Math.Abs(found - expected) <= tolerance, what + " is " + expected + ", but is " + found);

    static void OperatorsGiveKnownValues(Device device)
    {
        DeviceArray row = Grey(device, 5, 10, 20, 90, 40, 50);
        ExpectBytes(row.Region(1, 0, 2, 1).Copy(), "a region", 20, 90);
        Expect(row.Convert(ElementType.I16, -2, 5).ToArray<short>()[2] == -175, "a conversion");
        ExpectBytes(row.Combine(Operation.Subtract, Grey(device, 5, 1, 1, 1, 1, 99), 2, 3, 4), "a difference", 21, 41, 181, 81, 0);
        DeviceArray table = Grey(device, 256, Enumerable.Range(0, 256).Select(i => (byte)(255 - i)).ToArray());
        ExpectBytes(row.LookUp(table), "a table", 245, 235, 165, 215, 205);
        ExpectBytes(row.Threshold(30, 7, ThresholdKind.BinaryInverse), "a threshold", 7, 7, 0, 0, 0);
        ExpectBytes(row.Threshold(row.Otsu()), "Otsu's threshold", 0, 0, 255, 0, 0);
        Expect(row.Histogram(2, 0, 100).ToArray<int>().SequenceEqual(new[] { 3, 2 }), "a histogram");
        Expect(row.Summarise().ToArray<float>().Take(3).SequenceEqual(new[] { 10f, 90f, 42f }), "a summary");
        ExpectBytes(row.BoxBlur(5, 1, BorderMode.Wrap), "a box blur", 42, 42, 42, 42, 42);
        ExpectBytes(row.MedianBlur(3), "a median", 10, 20, 40, 50, 50);
        ExpectBytes(row.Morphology(MorphologyKind.Dilate, 3, 1), "a dilation", 20, 90, 90, 90, 50);
        Expect(row.Sobel(1, 0).ToArray<float>().SequenceEqual(new[] { 0f, 320f, 80f, -160f, 0f }), "a derivative");
        ExpectNear(row.GaussianBlur(0, 3).ToBytes()[2], 60, 1, "a blurred peak");
        Expect(row.UnsharpMask(1, 1).ToBytes()[2] > 110, "a sharpened peak");
        ExpectThrow<InputException>(() => row.ToArray<float>(), "Grey8");
        ExpectThrow<InputException>(() => row.Sobel(1, 0, target: row), "GreyFloat");
    }

    static void OperatorsKeepTheOrderOfChannels(Device device)
    {
        DeviceArray bgr = device.Upload(new PixelBuffer(new byte[] { 0, 0, 200 }, 1, 1, PixelFormat.Bgr24));
        DeviceArray rgb = bgr.Convert(PixelFormat.Rgb24);
        Expect(bgr.Resize(2, 2).MedianBlur(3).Format == PixelFormat.Bgr24, "BGR stays BGR");
        ExpectBytes(bgr.Combine(Operation.Distance, rgb), "one colour in two orders", 0, 0, 0);
        ExpectBytes(rgb.Combine(Operation.Distance, bgr), "the same the other way", 0, 0, 0);
        ExpectBytes(bgr.ConvertColours(Colours.Bgr, Colours.Hsv), "red as HSV", 0, 255, 200);
    }

    static void WarpsAndPyramids(Device device)
    {
        DeviceArray row = Grey(device, 4, 10, 20, 90, 40);
        var sampling = new Sampling { Fill = new float[] { 7, 0, 0, 0 } };
        ExpectBytes(row.Resize(2, 1, Interpolation.Area), "a half", 15, 65);
        ExpectBytes(row.WarpAffine(new double[] { 1, 0, 1, 0, 1, 0 }, 3, 1, sampling), "a shift", 7, 10, 20);
        ExpectBytes(row.WarpPerspective(new double[] { 2, 0, -2, 0, 2, 0, 0, 0, 2 }, 4, 1), "a shift back", 20, 90, 40, 0);
        ExpectThrow<InputException>(() => row.WarpAffine(new double[5], 3, 1), "expected 6");
        DeviceArray map = device.Upload(new PixelBuffer(new float[] { 2, 0, 0.5f, 0 }, 2, 1, PixelFormat.PairFloat));
        ExpectBytes(row.Remap(map), "a map", 90, 15);

        var camera = new Intrinsics { Fx = 2, Fy = 2, Distortion = { [0] = 1 } };
        ExpectNear(device.UndistortionMap(camera, 4, 1).ToArray<float>()[2], 1.25, 1e-5, "r (1 + k r r)");
        ExpectNear(row.Undistort(camera).ToBytes()[1], 37.5, 0.5, "the value there");
        var fisheye = new FisheyeIntrinsics { Fx = 2, Fy = 2 };
        ExpectNear(device.UndistortionMap(fisheye, 4, 1).ToArray<float>()[4], Math.PI / 2, 1e-4, "f times 45 degrees");
        ExpectNear(row.Undistort(fisheye).ToBytes()[2], 60, 1, "the value there");

        DeviceArray photo = device.ReadImage(views[0]).Region(100, 100, 37, 29);
        ExpectBytes(photo.GaussianPyramid(2)[1], "the second level", photo.PyramidDown().ToBytes());
        Expect(photo.PyramidDown().PyramidUp(37, 29).Psnr(photo) > 15, "down and up is a blur");
        ExpectBytes(DeviceArray.CollapsePyramid(photo.LaplacianPyramid(3)).Convert(ElementType.U8), "the photo", photo.ToBytes());
    }

    static void Inspects(Device device)
    {
        DeviceArray row = Grey(device, 5, 10, 0, 90, 40, 0);
        DeviceArray kernel = device.Upload(new PixelBuffer(new float[] { 1, -1 }, 2, 1, PixelFormat.GreyFloat));
        ExpectNear(row.Filter2D(kernel, new FilterOptions { AnchorX = 0, AsFloat = true }).ToArray<float>()[1], -90, 0, "a step");
        ConnectedComponent second = row.ConnectedComponents().ComponentStatistics()[1];
        Expect(second.X == 2 && second.Area == 2 && second.CentroidX == 2.5, "a component");
        DeviceArray dots = Grey(device, 3000, Enumerable.Range(0, 3000).Select(i => (byte)(i % 2)).ToArray());
        Expect(dots.ConnectedComponents().ComponentStatistics().Last().Label == 1500, "a long list is whole");
        ExpectBytes(Grey(device, 5, 0, 0, 90, 200, 200).Canny(50, 100), "an edge", 0, 0, 255, 0, 0);

        DeviceArray photo = device.ReadImage(views[0]).Region(60, 100, 160, 128);
        DeviceArray part = photo.Region(31, 17, 96, 80), moved = photo.Region(28, 19, 96, 80);
        Peak found = photo.FindTemplate(part.Convert(PixelFormat.Bgr24))[0], peak = photo.MatchTemplate(part).FindPeaks()[0];
        Expect(Math.Round(found.X) == 31 && Math.Round(peak.Y) == 17 && found.Score > 0.999, "the part is found");
        ExpectNear(part.Convert(PixelFormat.Grey8).PhaseCorrelate(moved.Convert(PixelFormat.Grey8)).X, 3, 0.3, "the shift");
        ExpectNear(part.Align(moved).ShiftY, -2, 0.1, "the alignment");
        using (Differences none = part.FindDifferences(moved))
            Expect(none.Regions.Count == 0 && none.Aligned.Psnr(part) > 40 && none.Labels.Width == 96, "a moved part is good");
    }

    static void FitsGeometry(Device device)
    {
        DeviceArray photo = device.ReadImage(views[0]);
        DeviceArray warped = photo.WarpAffine(new[] { 0.9, 0.1, 5, -0.1, 0.9, 30 }, photo.Width, photo.Height);
        Correspondence[] matches = photo.Sift(500).MatchPoints(warped.Sift(500));
        Geometry fit = Geometry.Fit(matches);
        Expect(fit.Found && fit.Inliers.Count > 100 && fit.RmsError < 1, "a homography is found");
        ExpectNear(fit.Matrix[1], 0.1, 0.005, "its shear");
        ExpectNear(fit.Matrix[5], 30, 0.5, "its shift");
        Geometry[] fits = Geometry.FitAll(new[] { new Correspondence[0], matches });
        Expect(!fits[0].Found && fits[1].Matrix.SequenceEqual(fit.Matrix), "a batch fits each pair alike");

        // The second camera is one step to the right.
        var random = new Random(1);
        Correspondence[] stereo = Enumerable.Range(0, 40).Select(i =>
        {
            double x = 400 * random.NextDouble() - 200, y = 400 * random.NextDouble() - 200, depth = 4 + i % 5;
            return new Correspondence { Ax = x, Ay = y, Bx = x - 500 / depth, By = y };
        }).ToArray();
        Geometry pose = Geometry.Fit(stereo, new GeometryOptions { Model = GeometryModel.Essential }, new Intrinsics { Fx = 500, Fy = 500 });
        ExpectNear(pose.Translation.X, -1, 1e-6, "the step");
        ExpectNear(pose.Rotation[4], 1, 1e-6, "the rotation");
        ExpectNear(pose.Points[3].Z, 7, 1e-4, "a depth");
    }
}
