using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Pixmoor;

// Helpers for the imports of Declarations.g.cs.
internal static partial class Native
{
    private const string Library = "pixmoor";
    private const CallingConvention C = CallingConvention.Cdecl;

    public static byte[] Utf8(string text)
    {
        if (text == null) throw new ArgumentNullException(nameof(text));
        if (text.IndexOf('\0') >= 0) throw new InputException("a name or path has a null character");
        return Encoding.UTF8.GetBytes(text + "\0");
    }

    public static string Text(IntPtr utf8)
    {
        int length = 0;
        while (Marshal.ReadByte(utf8, length) != 0) ++length;
        var bytes = new byte[length];
        Marshal.Copy(utf8, bytes, 0, length);
        return Encoding.UTF8.GetString(bytes);
    }

    public static void Check(int status)
    {
        if (status != 0) throw PixmoorException.Of(status, Text(pixmoor_last_error()));
    }

    public delegate int ListReader<T>(T[]? list, int capacity, out int count);

    // A list that costs work to find is given a first guess at its length, so that it is seldom found twice.
    public static T[] ReadList<T>(ListReader<T> read, int guess = 0)
    {
        var list = new T[guess];
        Check(read(list, list.Length, out int count));
        if (count > list.Length) Check(read(list = new T[count], list.Length, out count));
        Array.Resize(ref list, Math.Min(count, list.Length));
        return list;
    }

    public static T[] Exactly<T>(int length, T[] values, string name) => values.Length == length
        ? values
        : throw new InputException($"{name} has {values.Length} numbers; expected {length}");

    public static Optional OptionalOf(double? value) => new() { IsSet = value.HasValue, Value = value ?? 0 };
}
