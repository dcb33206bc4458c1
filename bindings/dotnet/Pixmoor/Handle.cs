using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Pixmoor;

internal sealed class Handle : SafeHandle
{
    private readonly List<Handle> parents = [];
    private IDisposable? memory;

    public Handle() : base(IntPtr.Zero, true) { }

    public Handle(IntPtr value, bool owns = true) : base(IntPtr.Zero, owns) => SetHandle(value);

    // For an argument that may be NULL.
    public static Handle None { get; } = new();

    public override bool IsInvalid => handle == IntPtr.Zero;

    // The library checks a handle's value, so one that is released meanwhile is an error and not a crash.
    public IntPtr Value => IsClosed ? throw new ObjectDisposedException(nameof(DeviceArray)) : handle;

    // Keeps another handle open for as long as this one, even if its owner is disposed.
    public Handle Holding(Handle other)
    {
        bool added = false;
        other.DangerousAddRef(ref added);
        parents.Add(other);
        return this;
    }

    // Lets the memory go only after the release, which waits for the work on it.
    public void Pin(IDisposable pinned) => memory = pinned;

    protected override bool ReleaseHandle()
    {
        int status = Native.pixmoor_release(handle);
        memory?.Dispose();
        parents.ForEach(parent => parent.DangerousRelease());
        return status == 0;
    }
}

/// <summary>Something that the library holds on the host.</summary>
public abstract class HostObject : IDisposable
{
    private protected HostObject(Handle handle) => Handle = handle;

    internal Handle Handle { get; }

    public void Dispose() => Handle.Dispose();
}

/// <summary>Something on a device. It stays usable after its Device has been disposed.</summary>
public abstract class DeviceObject : IDisposable
{
    private protected DeviceObject(Handle stream, Handle handle)
    {
        Stream = stream;
        Handle = handle.Holding(stream);
    }

    internal Handle Stream { get; }
    internal Handle Handle { get; }

    public virtual void Dispose() => Handle.Dispose();
}
