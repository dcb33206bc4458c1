using System.Collections.Generic;
using System.Linq;
using static Pixmoor.Native;

namespace Pixmoor;

/// <summary>Reads a file, a pipe, a camera or an address as frames on a device.</summary>
public sealed class VideoReader : DeviceObject
{
    private readonly VideoReaderInfo info = new();

    /// <summary>Waits until the format is known. The demuxer's options are FFmpeg's, such as video_size.</summary>
    public VideoReader(Device device, string location, bool softwareDecoding = false,
                       IReadOnlyDictionary<string, string>? demuxerOptions = null)
        : base(device.Stream, Open(device, location, softwareDecoding, demuxerOptions))
    {
        Check(pixmoor_video_reader_describe(Handle, Format, info));
        Decoder = Text(info.Decoder);
    }

    public VideoFormat Format { get; } = new();
    public double FrameRate => info.FrameRate;

    /// <summary>In seconds; 0 if the file does not state it.</summary>
    public double Duration => info.Duration;

    /// <summary>Clockwise, to make the frames upright.</summary>
    public int QuarterTurns => info.QuarterTurns;
    public bool IsLive => info.IsLive;
    public bool HasAudio => info.HasAudio;
    public string Decoder { get; }

    /// <summary>The next frame, or null at the end.</summary>
    public VideoFrame? Read()
    {
        Check(pixmoor_video_reader_read(Handle, out Handle frame));
        return frame.IsInvalid ? null : new VideoFrame(Stream, frame);
    }

    /// <summary>Goes to the frame nearest to that time. Only for files.</summary>
    public void Seek(double seconds) => Check(pixmoor_video_reader_seek(Handle, seconds));

    /// <summary>Ends the video. A Read that waits on another thread returns.</summary>
    public void Stop() => Check(pixmoor_video_reader_stop(Handle));

    private static Handle Open(Device device, string location, bool softwareDecoding,
                               IReadOnlyDictionary<string, string>? demuxerOptions)
    {
        using var held = new Arguments();
        string lines = string.Concat(demuxerOptions?.Select(option => $"{option.Key}={option.Value}\n") ?? []);
        var options = new VideoReaderOptions { SoftwareDecoding = softwareDecoding, DemuxerOptions = held.Text(lines) };
        Check(pixmoor_video_reader_open(device.Handle, Utf8(location), options, out Handle reader));
        return reader;
    }
}

/// <summary>Encodes frames. Disposing it without Finish keeps them, but never replaces an earlier file.</summary>
public sealed class VideoWriter : DeviceObject
{
    /// <summary>The first frame sets the size and colours. The audio that a reader passes can be kept.</summary>
    public VideoWriter(Device device, string location, double frameRate, VideoWriterOptions? options = null,
                       VideoReader? audioFrom = null)
        : base(device.Stream, Open(device, location, frameRate, options, audioFrom?.Handle ?? Handle.None)) { }

    /// <summary>A frame whose time is not after the last one's follows that by an interval.</summary>
    public void Write(VideoFrame frame, double? time = null) =>
        Check(pixmoor_video_writer_write(Handle, frame.Handle, time ?? frame.Time));

    public void Write(DeviceArray picture, double time = 0)
    {
        using var held = new Arguments();
        Check(pixmoor_video_writer_write_rgb(Handle, held.Ordered(picture).Handle, time));
    }

    /// <summary>Waits for the encoder, and puts the file in its place.</summary>
    public void Finish() => Check(pixmoor_video_writer_finish(Handle));

    private static Handle Open(Device device, string location, double frameRate, VideoWriterOptions? options, Handle audio)
    {
        Check(pixmoor_video_writer_open(device.Handle, Utf8(location), frameRate, options, audio, out Handle writer));
        return writer;
    }
}
