using System;
using System.Text;

namespace Cuework
{
    /// <summary>Text that a simulation has lent. Comparing it makes no garbage, and <c>ToString</c> keeps it.</summary>
    public readonly unsafe ref struct Utf8Text
    {
        /// <summary>Its bytes.</summary>
        public readonly ReadOnlySpan<byte> Bytes;

        internal Utf8Text(ReadOnlySpan<byte> bytes) => Bytes = bytes;

        internal Utf8Text(byte* text)
        {
            int length = 0;
            while (text != null && text[length] != 0) length++;
            Bytes = new ReadOnlySpan<byte>(text, length);
        }

        /// <summary>Whether it is this string.</summary>
        public bool Is(string text) => text != null && Bytes.SequenceEqual(new Utf8Text(Native.Utf8(text)).Bytes);

        /// <summary>A copy.</summary>
        public override string ToString() => Bytes.IsEmpty ? "" : Encoding.UTF8.GetString(Bytes);
    }
}
