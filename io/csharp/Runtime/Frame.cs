using System;
using System.Numerics;
using Cuework.Records;

namespace Cuework
{
    /// <summary>What a host must change to show the present. It lasts until the next frame or step.</summary>
    public unsafe ref partial struct Frame
    {
        private readonly RawFrame _raw;

        internal Frame(RawFrame raw) => _raw = raw;

        /// <summary>The time, the camera and the sky, and whether to begin again.</summary>
        public FrameInfo Info => _raw.Info;

        /// <summary>A choice's verb, label or message.</summary>
        public Utf8Text Words(Records.Span span) => new Utf8Text(span.Of(Text));
    }

    /// <summary>Where a ray first meets a collider. It lasts until the next raycast or step.</summary>
    public readonly unsafe ref struct RayHit
    {
        private readonly RawHit _raw;

        internal RayHit(RawHit raw) => _raw = raw;

        /// <summary>The collider's object.</summary>
        public Utf8Text Object => new Utf8Text(_raw.Object);
        /// <summary>The collider's node.</summary>
        public Utf8Text Node => new Utf8Text(_raw.Node);
        /// <summary>In the world.</summary>
        public Vector3 Point => _raw.Point;
        /// <summary>That of the surface.</summary>
        public Vector3 Normal => _raw.Normal;
        /// <summary>Metres from the origin.</summary>
        public float Distance => _raw.Distance;
    }

    /// <summary>Between Cuework's axes, where -Z is ahead, and Unity's, where +Z is. Each is its own inverse.</summary>
    public static class Handedness
    {
        /// <summary>A position or a direction.</summary>
        public static Vector3 Flip(Vector3 vector) => new Vector3(vector.X, vector.Y, -vector.Z);

        /// <summary>A rotation.</summary>
        public static Quaternion Flip(Quaternion turn) => new Quaternion(-turn.X, -turn.Y, turn.Z, turn.W);
    }
}

namespace Cuework.Records
{
    public partial struct Span
    {
        /// <summary>Its stretch of one of the frame's lists.</summary>
        public ReadOnlySpan<T> Of<T>(ReadOnlySpan<T> list) => list.Slice((int)First, (int)Count);
    }

    public partial struct Viewport
    {
        /// <summary>A viewport of so many pixels, seen from the scene's camera.</summary>
        public Viewport(int width, int height, Overlays overlays = 0) : this()
        {
            Size[0] = (uint)Math.Max(width, 0);
            Size[1] = (uint)Math.Max(height, 0);
            Overlays = (uint)overlays;
        }
    }
}
