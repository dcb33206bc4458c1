using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Pixmoor;

// Keeps delegates alive for the library. Their exceptions must not unwind through it, so they wait here.
internal sealed class Callbacks
{
    // The library calls back on the thread that called it.
    [ThreadStatic] private static ExceptionDispatchInfo? thrown;

    private readonly List<Delegate> delegates = [];

    public IntPtr Pointer<T>(T callback) where T : Delegate
    {
        delegates.Add(callback);
        return Marshal.GetFunctionPointerForDelegate(callback);
    }

    // Returns nonzero, which cancels the call, if the action throws.
    public int Run(Action action)
    {
        try
        {
            action();
            return 0;
        }
        catch (Exception error)
        {
            thrown = ExceptionDispatchInfo.Capture(error);
            return 1;
        }
    }

    // Call it with the status of each function that may call back.
    public void Check(int status)
    {
        GC.KeepAlive(this);
        (ExceptionDispatchInfo? waiting, thrown) = (thrown, null);
        waiting?.Throw();
        Native.Check(status);
    }
}
