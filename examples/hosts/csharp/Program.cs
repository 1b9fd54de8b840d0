// Opens a door, rides a lift and reads the poses. Give it the level and a path for the log.
using System;
using System.Numerics;
using Cuework;

// Millimetres, so that every language works out the same places.
const int Stride = 50, Door = 1000, Lift = 5000;

using Simulation world = Simulation.Open(args[0], threads: 0);
world.Record(args[1]);
uint hero = world.NodeId("hero");
var (x, y, goal, hasRisen, drawn) = (0, 0, Door, false, Vector3.Zero);

while (!hasRisen && world.Tick < 600)
{
    if (x < goal)
    {
        x += Stride;
        if (x == Door) world.Interact("door", instigator: "hero");
    }
    world.MoveTo("hero", new Vector3(x / 1000f, y / 1000f, 0));
    world.Step();

    foreach (SimulationEvent happening in world.Events())
    {
        if (happening.Type == EventType.ActionCompleted) (goal, hasRisen) = (Lift, happening.Object.Is("lift"));
    }
    y += (int)MathF.Round(world.GroundDelta("hero").Y * 1000);
    foreach (var pose in world.Poses())
    {
        if (pose.Id == hero) drawn = pose.Position;
    }
}
Console.WriteLine(FormattableString.Invariant($"hero at {drawn.X:F2} {drawn.Y:F2}, hash {world.Hash():x16}"));
