using System;
using System.Numerics;
using Cuework.Records;

namespace Cuework
{
    /// <summary>How sure a predicting client is of an event. Any other simulation is always sure.</summary>
    public enum Certainty : uint
    {
        /// <summary>It has happened.</summary>
        Confirmed = Constants.Confirmed,
        /// <summary>It is expected, and comes again as confirmed or retracted.</summary>
        Predicted = Constants.Predicted,
        /// <summary>It has not happened after all.</summary>
        Retracted = Constants.Retracted,
    }

    /// <summary>Something that happened. The fields that it does not have are empty or zero.</summary>
    public readonly unsafe ref struct SimulationEvent
    {
        private readonly RawTypedEvent* _raw;

        internal SimulationEvent(RawTypedEvent* raw) => _raw = raw;

        /// <summary>Its kind, for a switch.</summary>
        public EventType Type => _raw->EventType;
        /// <summary>Its kind as the manual names it, such as "action_started".</summary>
        public Utf8Text Kind => new Utf8Text(_raw->Kind);
        /// <summary>The step in which it happened.</summary>
        public ulong Tick => _raw->Tick;
        /// <summary>The same when it is confirmed or retracted.</summary>
        public ulong Identity => _raw->Identity;
        /// <summary>Whether it is only predicted.</summary>
        public Certainty Certainty => (Certainty)_raw->Certainty;
        /// <summary>The object that it is about.</summary>
        public Utf8Text Object => new Utf8Text(_raw->Object);
        /// <summary>Its "other", "target" or "by".</summary>
        public Utf8Text Other => new Utf8Text(_raw->Other);
        /// <summary>Its "group", "name", "action", "node", "prefab", "cmd" or "level".</summary>
        public Utf8Text Name => new Utf8Text(_raw->Name);
        /// <summary>Its "state", "hint", "clip" or "message", or a variable's text. For <c>Other</c>, all of it in JSON.</summary>
        public Utf8Text Text => new Utf8Text(_raw->Text);
        /// <summary>Its "value", "index", "progress", "impulse" or "strength".</summary>
        public double Value => _raw->Value;
        /// <summary>Its "player".</summary>
        public int Player => (int)_raw->Player;
        /// <summary>Whether either collider is a trigger.</summary>
        public bool IsTrigger => _raw->IsTrigger != 0;
        /// <summary>Its "point" or "position".</summary>
        public Vector3 Point => _raw->Point;
        /// <summary>Its "normal".</summary>
        public Vector3 Normal => _raw->Normal;
    }

    /// <summary>The events that a simulation has lent, for <c>foreach</c>.</summary>
    public unsafe ref struct EventList
    {
        private readonly RawTypedEvent* _first;
        private int _index;

        internal EventList(RawTypedEvent* first, int count)
        {
            _first = first;
            _index = -1;
            Count = count;
        }

        /// <summary>How many there are.</summary>
        public int Count { get; }
        /// <summary>One of them.</summary>
        public SimulationEvent this[int index] =>
            (uint)index < Count ? new SimulationEvent(_first + index) : throw new IndexOutOfRangeException();
        /// <summary>For <c>foreach</c>.</summary>
        public SimulationEvent Current => this[_index];
        /// <summary>For <c>foreach</c>.</summary>
        public EventList GetEnumerator() => this;
        /// <summary>For <c>foreach</c>.</summary>
        public bool MoveNext() => ++_index < Count;
    }
}
