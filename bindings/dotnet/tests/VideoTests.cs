using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using Pixmoor;

static partial class Tests
{
    static void StitchesVideo(Device device)
    {
        VideoFrame[] frames = views.Take(2).Select(view => VideoFrame.FromRgb(device.ReadImage(view))).ToArray();
        VideoInput[] inputs = frames.Select(frame => new VideoInput(frame.Format, 10)).ToArray();
        byte[] packed = frames[1].GetPlane(0).ToBytes().Concat(frames[1].GetPlane(1).ToBytes()).ToArray();
        using (Rig rig = Rig.Calibrate(new[] { frames })) rig.Save("rig.json");

        DeviceArray staged = null;
        var events = new List<string>();
        var options = new VideoOptions { Width = 200, Seams = SeamMode.Fixed, Stage = panorama => panorama.ToRgb(staged) };
        options.OnCamera = (camera, state) => events.Add(camera + " " + state);
        using (var stitcher = new VideoStitcher(device, Rig.Load("rig.json"), inputs, options))
        {
            GC.Collect();
            staged = device.Create(200, stitcher.Format.Height, PixelFormat.Rgb24);
            Expect(stitcher.Pull(TimeSpan.Zero) == null && !stitcher.HasEnded, "a pull can time out");
            Task first = Task.Run(() =>
            {
                for (int i = 0; i < 6; ++i) stitcher.Push(0, frames[0], i / 10.0);
                stitcher.End(0);
            });
            Task second = Task.Run(() =>
            {
                for (int i = 0; i < 8; ++i) stitcher.Push(1, frames[1].Format.PlanesIn(packed), i / 10.0);
                stitcher.End(1);
            });
            int count = 0;
            for (VideoFrame panorama; (panorama = stitcher.Pull()) != null; ++count)
            {
                ExpectNear(panorama.Time, count / 10.0, 1e-9, "a panorama's time");
                Expect(panorama.ToRgb().ToBytes().SequenceEqual(staged.ToBytes()), "the stage sees it");
                Expect(staged.ToBytes().Average(value => value) > 20, "it shows the scene");
            }
            Task.WaitAll(first, second);
            Expect(count == 8 && stitcher.HasEnded && stitcher.Dropped == 0, "every frame is stitched");
            Expect(events.Contains("0 Ended") && !stitcher.GetWriterOptions().IsSphere, "the end is reported");
        }

        options.Stage = panorama => { throw new FormatException("mine"); };
        using (var stitcher = new VideoStitcher(device, null, inputs, options))
        {
            for (int camera = 0; camera < 2; ++camera) stitcher.Push(camera, frames[camera]);
            Rig rig = stitcher.Calibrate(new CalibrationOptions { Moments = 1 });
            Expect(rig.Cameras.Count == 2 && rig.RmsPx < 1, "pushed frames give a rig");
            stitcher.SetRig(rig);
            ExpectThrow<FormatException>(() => stitcher.Pull(), "mine");
        }
    }

    static void WritesAndReadsVideo(Device device)
    {
        var grey = new VideoFormat { Width = 2, Height = 2, Pixels = FramePixels.Grey };
        VideoFrame small = VideoFrame.FromPlanes(grey, Grey(device, 2, 16, 16, 235, 235));
        ExpectBytes(small.Convert(new VideoFormat { Range = ColourRange.Full }).GetPlane(0), "the full range", 0, 0, 255, 255);

        DeviceArray photo = device.ReadImage(views[0]).Region(0, 0, 64, 48).GaussianBlur(2);
        using (var writer = new VideoWriter(device, "vidéo.y4m", 25))
        {
            writer.Write(VideoFrame.FromRgb(photo.Threshold(255)));
            writer.Write(photo.Convert(PixelFormat.Bgr24));
            writer.Finish();
        }
        using (var reader = new VideoReader(device, "vidéo.y4m"))
        {
            Expect(reader.Format.Width == 64 && reader.FrameRate == 25 && reader.Decoder == "y4m", "the format is kept");
            reader.Seek(0.04);
            Expect(reader.Read().ToRgb().Psnr(photo) > 35 && reader.Read() == null, "the second frame is the last");
            reader.Seek(0);
            reader.Stop();
            Expect(reader.Read() == null, "a stopped reader has ended");
        }
        ExpectThrow<InputException>(() => new VideoReader(device, "absent.y4m"), "absent.y4m");
    }
}
