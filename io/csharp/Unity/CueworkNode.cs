using UnityEngine;
using Pose = Cuework.Records.Pose;

namespace Cuework.Unity
{
    /// <summary>Has its transform follow a node of the <see cref="CueworkWorld"/> above it, and its renderer show with that.</summary>
    public sealed class CueworkNode : MonoBehaviour
    {
        [Tooltip("The object in the Cuework scene.")]
        public string objectName = "";

        [Tooltip("The node of that object.")]
        public string nodeName = "Root";

        private CueworkWorld _world;
        private Renderer _renderer;

        internal (string, string) Key { get; private set; }

        /// <summary>How many transforms are above its own.</summary>
        internal int Depth { get; private set; }

        // Not in Awake, so that whoever instantiates it can name the object first.
        private void Start()
        {
            _world = GetComponentInParent<CueworkWorld>();
            if (_world == null)
            {
                Debug.LogError("There is no CueworkWorld above this CueworkNode; put it under one.", this);
                return;
            }
            _renderer = GetComponent<Renderer>();
            Key = (objectName, nodeName);
            for (Transform above = transform.parent; above != null; above = above.parent) Depth++;
            _world.Add(this);
        }

        private void OnDestroy()
        {
            if (_world != null) _world.Remove(this);
        }

        internal void Show(in Pose pose, Transform origin)
        {
            bool isRemoved = (pose.Flags & Pose.Removed) != 0;
            if (_renderer != null) _renderer.enabled = !isRemoved && (pose.Flags & Pose.Visible) != 0;
            if (isRemoved) return;
            var (position, turn) = (Handedness.Flip(pose.Position), Handedness.Flip(pose.Rotation));
            transform.SetPositionAndRotation(
                origin.TransformPoint(new Vector3(position.X, position.Y, position.Z)),
                origin.rotation * new Quaternion(turn.X, turn.Y, turn.Z, turn.W));
            Vector3 whole = origin.lossyScale, above = transform.parent.lossyScale;
            transform.localScale = new Vector3(
                Share(pose.Scale.X * whole.x, above.x), Share(pose.Scale.Y * whole.y, above.y), Share(pose.Scale.Z * whole.z, above.z));
        }

        private static float Share(float part, float whole) => whole == 0 ? 1 : part / whole;
    }
}
