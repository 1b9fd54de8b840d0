using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Cuework
{
    /// <summary>A call has failed. The message gives the place, the cause and a remedy.</summary>
    public sealed class CueworkException : Exception
    {
        /// <summary>The kind of failure.</summary>
        public Status Status { get; }

        /// <summary>A failure of that kind.</summary>
        public CueworkException(Status status, string message) : base(message) => Status = status;
    }

    internal static unsafe partial class Native
    {
#if (UNITY_IOS || UNITY_WEBGL) && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "cuework_c";
#endif

        [ThreadStatic] private static Scratch _scratch;

        public static void Check(Status status)
        {
            if (status != Status.Ok) throw new CueworkException(status, new Utf8Text(cuework_last_error()).ToString());
        }

        /// <summary>A string for C, which lasts until this thread next uses the same slot. It makes no garbage.</summary>
        public static byte* Utf8(string text, int slot = 0)
        {
            if (text == null) return null;
            if (text.IndexOf('\0') >= 0) throw new CueworkException(Status.Invalid, "a string holds U+0000; take it out");
            int size = Encoding.UTF8.GetByteCount(text);
            byte* bytes = (_scratch ??= new Scratch()).Reserve(slot, size + 1);
            fixed (char* letters = text) bytes[Encoding.UTF8.GetBytes(letters, text.Length, bytes, size)] = 0;
            return bytes;
        }

        private sealed class Scratch
        {
            private readonly (IntPtr Bytes, int Size)[] _slots = new (IntPtr, int)[4];

            public byte* Reserve(int slot, int size)
            {
                if (_slots[slot].Size < size)
                {
                    IntPtr larger = Marshal.AllocHGlobal(size + 256);
                    Marshal.FreeHGlobal(_slots[slot].Bytes);
                    _slots[slot] = (larger, size + 256);
                }
                return (byte*)_slots[slot].Bytes;
            }

            ~Scratch()
            {
                foreach (var slot in _slots) Marshal.FreeHGlobal(slot.Bytes);
            }
        }
    }
}
