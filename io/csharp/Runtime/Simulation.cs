using System;
using System.Numerics;
using Cuework.Records;
using static Cuework.Native;

namespace Cuework
{
    /// <summary>
    /// One running world. Dispose of it. What a method lends lasts until that method is next called, or the world is
    /// stepped, restored, loaded or disposed of.
    /// </summary>
    public sealed unsafe partial class Simulation : IDisposable
    {
        private readonly RawSimulation _raw;

        private Simulation(RawSimulation raw) => _raw = raw;

        /// <summary>A world at tick 0. <paramref name="threads"/> counts the caller, and 0 is one for each core.</summary>
        public Simulation(Scene scene, int threads = 1)
        {
            RawSimulation raw;
            Check(cuework_create((scene ?? throw new ArgumentNullException(nameof(scene))).Raw, checked((uint)threads), &raw));
            GC.KeepAlive(scene);
            _raw = raw;
        }

        /// <summary>The same from a scene file.</summary>
        public static Simulation Open(string path, int threads = 1)
        {
            using Scene scene = Scene.Open(path);
            return new Simulation(scene, threads);
        }

        /// <summary>Joins a served world and predicts it. It waits for up to ten seconds.</summary>
        public static Simulation Connect(string address, string token = null, int player = 0, string trust = null, string cache = null)
        {
            var options = new RawConnectOptions { Token = Utf8(token, 1), Trust = Utf8(trust, 2), Cache = Utf8(cache, 3), Player = (uint)player, Threads = 1 };
            RawSimulation raw;
            Check(cuework_connect(Utf8(address), options, &raw));
            return new Simulation(raw);
        }

        /// <summary>Finishes its log and ends its threads. Doing so again does nothing.</summary>
        public void Dispose()
        {
            Status status = cuework_destroy(_raw);
            if (status != Status.StaleId) Check(status);
        }

        /// <summary>Takes one step.</summary>
        public void Step() => Check(cuework_step(_raw));

        /// <summary>Takes the steps that so many seconds cover, and gives the share of a step that is left over.</summary>
        public float Advance(double seconds, int maxSteps = 8)
        {
            float alpha;
            Check(cuework_advance(_raw, seconds, checked((uint)maxSteps), &alpha));
            return alpha;
        }

        /// <summary>The number of steps taken.</summary>
        public ulong Tick
        {
            get { ulong tick; Check(cuework_tick(_raw, &tick)); return tick; }
        }

        /// <summary>Whether nothing but loops would go on moving without another command.</summary>
        public bool IsSettled
        {
            get { byte isSettled; Check(cuework_is_settled(_raw, &isSettled)); return isSettled != 0; }
        }

        /// <summary>Takes the events since the last call.</summary>
        public EventList Events()
        {
            RawTypedEvent* first;
            UIntPtr count;
            Check(cuework_typed_events(_raw, &first, &count));
            return new EventList(first, (int)count);
        }

        /// <summary>The world poses of the nodes that have changed since the last call or frame.</summary>
        public ReadOnlySpan<Pose> Poses(float alpha = 1)
        {
            Pose* first;
            UIntPtr count;
            Check(cuework_poses(_raw, alpha, &first, &count));
            return new ReadOnlySpan<Pose>(first, (int)count);
        }

        /// <summary>What has changed of all that is drawn since the last frame.</summary>
        public Frame Frame(float alpha, in Viewport viewport)
        {
            RawFrame frame;
            Check(cuework_frame(_raw, alpha, viewport, &frame));
            return new Frame(frame);
        }

        /// <summary>Fills a buffer with stereo samples at 48 kHz and then silence, and gives their number. Any thread may call it.</summary>
        public int Mix(Span<float> samples)
        {
            UIntPtr count = UIntPtr.Zero;
            fixed (float* first = samples)
            {
                if (first != null) Check(cuework_mix(_raw, first, (UIntPtr)samples.Length, &count));
            }
            return (int)count;
        }

        /// <summary>The id that a node has in poses.</summary>
        public uint NodeId(string name, string node = "Root")
        {
            uint id;
            Check(cuework_node_id(_raw, Utf8(name), Utf8(node, 1), &id));
            return id;
        }

        /// <summary>The names of a node's object and of the node.</summary>
        public (string Object, string Node) NodeName(uint id)
        {
            byte* name, node;
            Check(cuework_node_name(_raw, id, &name, &node));
            return (new Utf8Text(name).ToString(), new Utf8Text(node).ToString());
        }

        /// <summary>Whether a ray meets a collider. A <paramref name="maxDistance"/> of 0 is any.</summary>
        public bool Raycast(Vector3 origin, Vector3 direction, out RayHit hit, float maxDistance = 0, bool triggers = false, string channel = null, string ignore = null)
        {
            var ray = new RawRay { Origin = origin, Direction = direction, MaxDistance = maxDistance, Triggers = triggers, Channel = Utf8(channel), Ignore = Utf8(ignore, 1) };
            RawHit raw;
            Check(cuework_raycast(_raw, ray, &raw));
            hit = new RayHit(raw);
            return raw.Object != null;
        }

        /// <summary>The metres by which the ground moved, in the last step, under an object that the host owns.</summary>
        public Vector3 GroundDelta(string name)
        {
            Vector3 delta;
            Check(cuework_ground_delta(_raw, Utf8(name), (float*)&delta));
            return delta;
        }

        /// <summary>Answers any read at once. Both are JSON.</summary>
        public string Read(string json)
        {
            byte* reply;
            Check(cuework_read(_raw, Utf8(json), &reply));
            return new Utf8Text(reply).ToString();
        }

        /// <summary>Has texts, labels and hints given in a language such as "de-AT", or with null in the default.</summary>
        public void SetLocale(string tag) => Check(cuework_set_locale(_raw, Utf8(tag)));

        /// <summary>Turns "action_tick" on or off for the objects whose names fit a pattern.</summary>
        public void SubscribeActionTicks(string objects, bool on = true) => Check(cuework_subscribe_action_ticks(_raw, Utf8(objects), on));

        /// <summary>Serves the tracing dashboard at a loopback address, and gives its URL.</summary>
        public string Dashboard(string address = "127.0.0.1:0")
        {
            byte* url;
            Check(cuework_dashboard(_raw, Utf8(address), &url));
            return new Utf8Text(url).ToString();
        }

        /// <summary>How a predicting client is doing.</summary>
        public Connection Connection
        {
            get { Connection connection; Check(cuework_connection(_raw, &connection)); return connection; }
        }

        /// <summary>Takes a predicting client's welcomes, refusals, answers and news of players, as a JSON array.</summary>
        public Utf8Text Messages()
        {
            byte* json;
            Check(cuework_messages(_raw, &json));
            return new Utf8Text(json);
        }

        /// <summary>Goes on with another token for the same rights, and gives the number of the answer among the messages.</summary>
        public ulong RenewToken(string token)
        {
            ulong number;
            Check(cuework_renew_token(_raw, Utf8(token), &number));
            return number;
        }
    }
}
