using System;
using System.IO;
using System.Linq;
using System.Threading;
using Pixmoor;

static partial class Tests
{
    static void StitchesInStages(Device device)
    {
        string[] two = views.Take(2).ToArray();
        var cancel = new CancellationTokenSource();
        var options = new StitchOptions { Width = 300, Fov = new double[] { 60, 30 }, Yaw = 0, Matching = { MaxFeatures = 200 } };
        options.Optimisation.RefineDistortion = false;
        byte[] rendered;
        using (var stitcher = new Stitcher(device, two, options, cancel.Token))
        using (MatchGraph graph = stitcher.Match())
        using (Project project = graph.WithPoints(graph.GetPoints().Take(30)).Optimise(options))
        {
            GC.Collect();
            Expect(graph.Photos.SequenceEqual(two) && graph.GetPoints().Length <= 200, "the matching options hold");
            PanoramaLayout layout = project.Layouts.Single();
            Camera camera = layout.GetCameras()[1];
            Expect(camera.Distortion == 0 && layout.RmsPx < 1 && !layout.HasSeams, "the optimiser's options hold");
            layout.SetCamera(1, camera.FocalPx, 0.001, camera.Matrix);
            ExpectThrow<InputException>(() => layout.GetExposure(0), "no photometry");
            stitcher.EstimatePhotometry(layout);
            layout.SetExposure(1, new Exposure { Gain = { [2] = 0.5 } });
            stitcher.FindSeams(layout);
            Expect(layout.GetLabels().Contains(1) && layout.GetLabels().Length % layout.SeamColumns == 0, "there are seams");
            layout.SetLabels(layout.GetLabels().Select(label => Math.Min(label, 0)).ToArray());
            project.Save("project.json");
            stitcher.Write(layout, "stages.png");
            rendered = device.ReadImage("stages.png").ToBytes();
            cancel.Cancel();
            ExpectThrow<OperationCanceledException>(() => stitcher.Match(), "");
        }
        using (Project project = Project.Load("project.json"))
        using (var stitcher = new Stitcher(device, project, options))
        using (StitchResult result = stitcher.Render(project.Layouts[0]))
        {
            PanoramaLayout layout = project.Layouts[0];
            Expect(layout.GetCameras()[1].Distortion == 0.001 && layout.GetExposure(1).Gain[2] == 0.5, "changes are saved");
            Expect(!layout.GetLabels().Contains(1), "so are the labels");
            DeviceArray image = result.Panoramas.Single().Image;
            Expect(image.Width == 300 && image.Height < 160, "the view holds");
            Expect(image.Psnr(device.Upload(new PixelBuffer(rendered, 300, image.Height, PixelFormat.Rgb24))) > 45, "it renders alike");
            Camera other = project.WithPhotos(views.Skip(2).Take(2)).Layouts[0].GetCameras()[0];
            Expect(Path.GetFileName(other.Name) == Path.GetFileName(views[2]), "other photos take their places");
        }
        using (var stitcher = new Stitcher(device, two.Select(device.ReadImage).ToArray()))
            Expect(stitcher.Align().Layouts[0].GetCameras().Length == 2, "arrays are aligned");
    }
}
