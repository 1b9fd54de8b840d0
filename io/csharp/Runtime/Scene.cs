using System;
using System.Runtime.InteropServices;
using Cuework.Records;
using static Cuework.Native;

namespace Cuework
{
    /// <summary>A compiled scene, which any number of simulations can share.</summary>
    public sealed unsafe class Scene : IDisposable
    {
        internal readonly RawScene Raw;

        private Scene(RawScene raw) => Raw = raw;

        /// <summary>Reads a TOML or JSON scene file, and the files that it names.</summary>
        public static Scene Open(string path)
        {
            RawScene raw;
            Check(cuework_scene_open(Utf8(path), &raw));
            return new Scene(raw);
        }

        /// <summary>Compiles text that names no other file.</summary>
        public static Scene FromText(string text)
        {
            RawScene raw;
            Check(cuework_scene_from_text(Utf8(text), &raw));
            return new Scene(raw);
        }

        /// <summary>Reads through a function from a path to bytes, or to null. It is kept for sounds and reloads.</summary>
        public static Scene Read(string entry, Func<string, byte[]> read)
        {
            byte* path = Utf8(entry);
            var reader = new Reader(read ?? throw new ArgumentNullException(nameof(read)));
            RawScene raw;
            Status status = cuework_scene_read(path, reader.ToRaw(), &raw);
            if (status != Status.Ok && reader.Failure != null) throw reader.Failure;
            Check(status);
            return new Scene(raw);
        }

        /// <summary>What <c>cuework check</c> would warn of, or "".</summary>
        public string Warnings
        {
            get
            {
                byte* text;
                Check(cuework_scene_warnings(Raw, &text));
                string warnings = new Utf8Text(text).ToString();
                GC.KeepAlive(this);
                return warnings;
            }
        }

        /// <summary>Decodes a sound that a command will name, so that no step has to.</summary>
        public void PreloadSound(string path)
        {
            Check(cuework_scene_preload_sound(Raw, Utf8(path)));
            GC.KeepAlive(this);
        }

        /// <summary>Lets go of it. Its simulations go on.</summary>
        public void Dispose()
        {
            cuework_scene_destroy(Raw);
            GC.SuppressFinalize(this);
        }

        /// <summary>Lets go of it.</summary>
        ~Scene() => cuework_scene_destroy(Raw);
    }

    /// <summary>IL2CPP knows a method that C calls by this attribute's name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) { }
    }

    internal sealed unsafe class Reader
    {
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate byte ReadFunction(IntPtr user, byte* path, byte** data, UIntPtr* size);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate void ReleaseFunction(IntPtr user);

        // Static, so that they outlive every scene.
        private static readonly ReadFunction OnRead = Read;
        private static readonly ReleaseFunction OnRelease = Release;

        private readonly Func<string, byte[]> _read;
        private GCHandle _lastFile;

        /// <summary>What the function last threw, which must not pass through C.</summary>
        public Exception Failure;

        public Reader(Func<string, byte[]> read) => _read = read;

        public RawReader ToRaw() => new RawReader
        {
            User = (void*)GCHandle.ToIntPtr(GCHandle.Alloc(this)),
            Read = (void*)Marshal.GetFunctionPointerForDelegate(OnRead),
            Release = (void*)Marshal.GetFunctionPointerForDelegate(OnRelease),
        };

        [MonoPInvokeCallback(typeof(ReadFunction))]
        private static byte Read(IntPtr user, byte* path, byte** data, UIntPtr* size)
        {
            var reader = (Reader)GCHandle.FromIntPtr(user).Target;
            if (reader._lastFile.IsAllocated) reader._lastFile.Free();
            try
            {
                byte[] file = reader._read(new Utf8Text(path).ToString());
                if (file == null) return 0;
                reader._lastFile = GCHandle.Alloc(file, GCHandleType.Pinned);
                *data = (byte*)reader._lastFile.AddrOfPinnedObject();
                *size = (UIntPtr)file.Length;
                return 1;
            }
            catch (Exception error)
            {
                reader.Failure = error;
                return 0;
            }
        }

        [MonoPInvokeCallback(typeof(ReleaseFunction))]
        private static void Release(IntPtr user)
        {
            GCHandle handle = GCHandle.FromIntPtr(user);
            var reader = (Reader)handle.Target;
            if (reader._lastFile.IsAllocated) reader._lastFile.Free();
            handle.Free();
        }
    }
}
