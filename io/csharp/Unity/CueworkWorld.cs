using System.Collections.Generic;
using System.IO;
using UnityEngine;
using Pose = Cuework.Records.Pose;

namespace Cuework.Unity
{
    /// <summary>Takes one event, which lasts only for the call.</summary>
    public delegate void SimulationEventHandler(SimulationEvent happening);

    /// <summary>Runs a scene, and drives the transforms of the <see cref="CueworkNode"/>s under it.</summary>
    [DefaultExecutionOrder(-100)]
    public sealed class CueworkWorld : MonoBehaviour
    {
        [Tooltip("A scene file, from StreamingAssets.")]
        public string scenePath = "scene.toml";

        [Tooltip("Threads to step on. 0 is one for each core.")]
        public int threads = 1;

        private readonly Dictionary<(string, string), uint> _ids = new Dictionary<(string, string), uint>();
        private readonly Dictionary<uint, ((string, string) Name, Pose Pose)> _known = new Dictionary<uint, ((string, string), Pose)>();
        private readonly Dictionary<(string, string), CueworkNode> _nodes = new Dictionary<(string, string), CueworkNode>();
        private readonly List<(CueworkNode Node, Pose Pose)> _moved = new List<(CueworkNode, Pose)>();

        /// <summary>For commands and reads, which are in Cuework's axes. Set it before <c>Awake</c> to run a world of your own.</summary>
        public Simulation Simulation { get; set; }

        /// <summary>Raised for each event, before the transforms are moved.</summary>
        public event SimulationEventHandler Happened;

        internal void Add(CueworkNode node)
        {
            _nodes[node.Key] = node;
            if (_ids.TryGetValue(node.Key, out uint id)) node.Show(_known[id].Pose, transform);
        }

        internal void Remove(CueworkNode node)
        {
            if (_nodes.TryGetValue(node.Key, out CueworkNode known) && known == node) _nodes.Remove(node.Key);
        }

        private void Awake() => Simulation ??= Simulation.Open(Path.Combine(Application.streamingAssetsPath, scenePath), threads);

        private void OnDestroy() => Simulation?.Dispose();

        private void Update()
        {
            if (Simulation == null) return;
            float alpha = Simulation.Advance(Time.deltaTime);
            foreach (SimulationEvent happening in Simulation.Events()) Happened?.Invoke(happening);
            _moved.Clear();
            int deepest = 0;
            foreach (Pose pose in Simulation.Poses(alpha))
            {
                if (!_nodes.TryGetValue(Note(pose), out CueworkNode node)) continue;
                _moved.Add((node, pose));
                deepest = System.Math.Max(deepest, node.Depth);
            }
            // Parents first, since moving one takes its children along.
            for (int depth = 0; depth <= deepest; depth++)
            {
                foreach (var (node, pose) in _moved)
                {
                    if (node.Depth == depth) node.Show(pose, transform);
                }
            }
        }

        /// <summary>Keeps a pose for a node that is added later, and gives the names that it has.</summary>
        private (string, string) Note(in Pose pose)
        {
            bool isKnown = _known.TryGetValue(pose.Id, out var known);
            if ((pose.Flags & Pose.Removed) != 0)
            {
                if (_known.Remove(pose.Id)) _ids.Remove(known.Name);
                return known.Name;
            }
            var name = isKnown && (pose.Flags & Pose.Added) == 0 ? known.Name : Simulation.NodeName(pose.Id);
            _known[pose.Id] = (name, pose);
            _ids[name] = pose.Id;
            return name;
        }
    }
}
