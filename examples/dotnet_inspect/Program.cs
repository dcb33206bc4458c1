// Inspect GOOD PICTURE: finds each part in the picture, compares it with the good one, and lists its scratches.
using System;
using Pixmoor;

try
{
    using Device device = Device.Open();
    using DeviceArray good = device.ReadImage(args[0]), picture = device.ReadImage(args[1]);
    foreach (Peak place in picture.FindTemplate(good, new PeakOptions { LeastScore = 0.7 }))
    {
        int left = (int)Math.Round(place.X), top = (int)Math.Round(place.Y);
        using DeviceArray part = picture.Region(left, top, good.Width, good.Height);
        // This aligns the two to a fraction of a pixel, and gives the connected components of what differs.
        using Differences differences = good.FindDifferences(part);
        Console.WriteLine($"part at {left}, {top}: {differences.Regions.Count} scratches");
        foreach (ConnectedComponent scratch in differences.Regions)
            Console.WriteLine($"  {scratch.Width}x{scratch.Height} at {left + scratch.X}, {top + scratch.Y}");
    }
    return 0;
}
catch (PixmoorException error)
{
    Console.Error.WriteLine(error.Message);
    return 1;
}
