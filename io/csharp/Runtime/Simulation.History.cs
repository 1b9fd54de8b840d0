using System;
using System.Runtime.InteropServices;
using Cuework.Records;
using static Cuework.Native;

namespace Cuework
{
    /// <summary>A simulation between two steps, in memory.</summary>
    public sealed class Snapshot : IDisposable
    {
        internal readonly RawSnapshot Raw;

        internal Snapshot(RawSnapshot raw) => Raw = raw;

        /// <summary>Lets go of it.</summary>
        public void Dispose()
        {
            cuework_snapshot_destroy(Raw);
            GC.SuppressFinalize(this);
        }

        /// <summary>Lets go of it.</summary>
        ~Snapshot() => cuework_snapshot_destroy(Raw);
    }

    public sealed unsafe partial class Simulation
    {
        /// <summary>A hash of all state that can affect a later step.</summary>
        public ulong Hash()
        {
            ulong hash;
            Check(cuework_hash(_raw, &hash));
            return hash;
        }

        /// <summary>Copies the state, without the commands that are queued.</summary>
        public Snapshot Snapshot()
        {
            RawSnapshot raw;
            Check(cuework_snapshot(_raw, &raw));
            return new Snapshot(raw);
        }

        /// <summary>Goes back, or on, to a snapshot. Steps that are taken again give only new and "retracted" events.</summary>
        public void Restore(Snapshot snapshot)
        {
            Check(cuework_restore(_raw, (snapshot ?? throw new ArgumentNullException(nameof(snapshot))).Raw));
            GC.KeepAlive(snapshot);
        }

        /// <summary>Makes a restore a retry: the steps to come give all their events and sound.</summary>
        public void ForgetFuture() => Check(cuework_forget_future(_raw));

        /// <summary>Writes a save to a file.</summary>
        public void Save(string path) => Check(cuework_save(_raw, Utf8(path)));

        /// <summary>Resumes from a save in a file.</summary>
        public void Load(string path) => Check(cuework_load(_raw, Utf8(path)));

        /// <summary>What <see cref="Save"/> would write.</summary>
        public byte[] SaveBytes()
        {
            byte* first;
            UIntPtr count;
            Check(cuework_save_bytes(_raw, &first, &count));
            return new ReadOnlySpan<byte>(first, (int)count).ToArray();
        }

        /// <summary><see cref="Load"/>, from memory.</summary>
        public void LoadBytes(ReadOnlySpan<byte> save)
        {
            fixed (byte* first = &MemoryMarshal.GetReference(save)) Check(cuework_load_bytes(_raw, first, (UIntPtr)save.Length));
        }

        /// <summary>Lets loads drop most of a save, as that of another level.</summary>
        public void AllowStateLoss(bool on = true) => Check(cuework_allow_state_loss(_raw, on));

        /// <summary>Swaps in an edited scene, and carries the state over by name.</summary>
        public void ReloadScene(Scene scene)
        {
            Check(cuework_reload_scene(_raw, (scene ?? throw new ArgumentNullException(nameof(scene))).Raw));
            GC.KeepAlive(scene);
        }

        /// <summary>Logs everything from now on, for <c>cuework replay</c>.</summary>
        public void Record(string path) => Check(cuework_record(_raw, Utf8(path)));

        /// <summary>Finishes the log and waits for the disk.</summary>
        public void StopRecording() => Check(cuework_stop_recording(_raw));
    }
}
