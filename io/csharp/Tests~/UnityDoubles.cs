// Stands in for the little of UnityEngine that the components use, so that they can be compiled and run without Unity.
using System;
using System.Collections.Generic;
using System.Linq;
using N = System.Numerics;

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
        public static implicit operator N.Vector3(Vector3 v) => new N.Vector3(v.x, v.y, v.z);
        public static Vector3 Of(N.Vector3 v) => new Vector3(v.X, v.Y, v.Z);
    }

    public struct Quaternion
    {
        public N.Quaternion Value;
        public Quaternion(float x, float y, float z, float w) => Value = new N.Quaternion(x, y, z, w);
        public static Quaternion operator *(Quaternion a, Quaternion b) => new Quaternion { Value = a.Value * b.Value };
    }

    public class Transform
    {
        public readonly List<Component> Components = new List<Component>();
        public Transform parent;
        public Vector3 localPosition, localScale = new Vector3(1, 1, 1);
        public Quaternion localRotation = new Quaternion(0, 0, 0, 1);

        public Vector3 position => parent?.TransformPoint(localPosition) ?? localPosition;
        public Quaternion rotation => parent == null ? localRotation : parent.rotation * localRotation;
        public Vector3 lossyScale => parent == null ? localScale : Vector3.Of((N.Vector3)parent.lossyScale * localScale);

        public Vector3 TransformPoint(Vector3 point) =>
            Vector3.Of(position + N.Vector3.Transform((N.Vector3)point * lossyScale, rotation.Value));

        public void SetPositionAndRotation(Vector3 place, Quaternion turn)
        {
            N.Quaternion back = N.Quaternion.Inverse(parent.rotation.Value);
            localPosition = Vector3.Of(N.Vector3.Transform((N.Vector3)place - parent.position, back) / parent.lossyScale);
            localRotation.Value = back * turn.Value;
        }

        public T Add<T>(T component) where T : Component
        {
            component.transform = this;
            Components.Add(component);
            return component;
        }
    }

    public class Component
    {
        public Transform transform;
        public T GetComponent<T>() => transform.Components.OfType<T>().FirstOrDefault();

        public T GetComponentInParent<T>()
        {
            for (Transform at = transform; at != null; at = at.parent)
            {
                foreach (T found in at.Components.OfType<T>()) return found;
            }
            return default;
        }
    }

    public class MonoBehaviour : Component { }
    public class Renderer : Component { public bool enabled = true; }
    public static class Time { public static float deltaTime; }
    public static class Application { public static string streamingAssetsPath; }
    public static class Debug { public static void LogError(object message, Component context) => throw new Exception($"{message}"); }
    public sealed class TooltipAttribute : Attribute { public TooltipAttribute(string words) { } }
    public sealed class DefaultExecutionOrder : Attribute { public DefaultExecutionOrder(int order) { } }
}
