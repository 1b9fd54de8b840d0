using System.Numerics;
using static Cuework.Native;

namespace Cuework
{
    // Each queues a command for the next step, from any thread. One that cannot be carried out gives an event.
    public sealed unsafe partial class Simulation
    {
        /// <summary>Any command, in JSON.</summary>
        public void Submit(string json) => Check(cuework_submit(_raw, Utf8(json)));

        /// <summary>Runs a group or a cycle of an object.</summary>
        public void Execute(string name, string action = null, string instigator = null) =>
            Check(cuework_execute(_raw, Utf8(name), Utf8(action, 1), Utf8(instigator, 2)));

        /// <summary>Uses an object as a player would.</summary>
        public void Interact(string name, string instigator = null) => Check(cuework_interact(_raw, Utf8(name), Utf8(instigator, 1)));

        /// <summary>Moves an object that the host owns, and turns it to three angles in degrees.</summary>
        public void MoveTo(string name, Vector3 position, Vector3? degrees = null)
        {
            Vector3 rotation = degrees.GetValueOrDefault();
            Check(cuework_move_to(_raw, Utf8(name), (float*)&position, degrees.HasValue ? (float*)&rotation : null));
        }

        /// <summary>A key, by SDL's name for it, goes down or up.</summary>
        public void Key(string key, bool pressed, int player = 0) => Check(cuework_key(_raw, (uint)player, Utf8(key), pressed));

        /// <summary>A button of the mouse, such as "left", goes down or up.</summary>
        public void MouseButton(string button, bool pressed, int player = 0) => Check(cuework_mouse_button(_raw, (uint)player, Utf8(button), pressed));

        /// <summary>The mouse moves, in pixels with y down.</summary>
        public void MouseMove(float x, float y, int player = 0) => Check(cuework_mouse_move(_raw, (uint)player, x, y));

        /// <summary>The wheel turns, in notches away from the player.</summary>
        public void Scroll(float notches, int player = 0) => Check(cuework_scroll(_raw, (uint)player, notches));

        /// <summary>A pad is plugged in or unplugged.</summary>
        public void PadConnected(bool connected, int pad = 0, int player = 0) => Check(cuework_pad_connected(_raw, (uint)player, (uint)pad, connected));

        /// <summary>A button of a pad, such as "a", goes down or up.</summary>
        public void PadButton(string button, bool pressed, int pad = 0, int player = 0) =>
            Check(cuework_pad_button(_raw, (uint)player, (uint)pad, Utf8(button), pressed));

        /// <summary>A stick or trigger, such as "leftx", moves.</summary>
        public void PadAxis(string axis, float value, int pad = 0, int player = 0) =>
            Check(cuework_pad_axis(_raw, (uint)player, (uint)pad, Utf8(axis), value));
    }
}
