using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;

namespace Pixmoor;

// Keeps what the arguments of one native call point to, until it is disposed.
internal sealed class Arguments : IDisposable
{
    private readonly List<Action> cleanups = [];

    public IntPtr Text(string? text)
    {
        if (text == null) return IntPtr.Zero;
        GCHandle pin = GCHandle.Alloc(Native.Utf8(text), GCHandleType.Pinned);
        cleanups.Add(() => pin.Free());
        return pin.AddrOfPinnedObject();
    }

    public IntPtr[] Texts(IEnumerable<string> texts) => texts.Select(Text).ToArray();

    // Copies the values one after another, in C's layout.
    public IntPtr Structs<T>(params T[] values) where T : notnull
    {
        int size = Marshal.SizeOf<T>();
        IntPtr block = Marshal.AllocHGlobal(checked(size * values.Length));
        cleanups.Add(() => Marshal.FreeHGlobal(block));
        for (int i = 0; i < values.Length; ++i) Marshal.StructureToPtr(values[i], block + i * size, false);
        return block;
    }

    public Native.Pixels Pixels(PixelBuffer buffer) => Own(buffer.Pin()).Pixels;

    public IntPtr[] Handles(IEnumerable<DeviceObject> objects) => objects.Select(one =>
    {
        cleanups.Add(() => GC.KeepAlive(one));
        return one.Handle.Value;
    }).ToArray();

    // The picture, or a copy of it in the given order of channels.
    public DeviceArray Ordered(DeviceArray picture, bool blueFirst = false)
    {
        PixelFormat wanted = picture.Format.Ordered(blueFirst);
        return wanted == picture.Format ? picture : Own(picture.Convert(wanted));
    }

    public IntPtr[] Rgb(IEnumerable<DeviceArray> pictures) => Handles(pictures.Select(picture => Ordered(picture)));

    public void Dispose() => cleanups.ForEach(cleanup => cleanup());

    private T Own<T>(T made) where T : IDisposable
    {
        cleanups.Add(made.Dispose);
        return made;
    }
}
