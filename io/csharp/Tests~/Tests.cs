// The binding, as a game uses it. Give it the folder of the test assets, a scratch folder and the address of a served world.
using System;
using System.IO;
using System.Numerics;
using System.Reflection;
using System.Text;
using System.Threading;
using Cuework;
using Cuework.Records;
using Cuework.Unity;

static class Tests
{
    const string Level = @"
        texts.sign = { text = 'Hi', play_on_start = true }
        [objects]
        arm = { mesh = 'arm.gltf', animator.clip = 'Bend' }
        hum.audio = { sound = 'tone.wav', loop = true, play_on_start = true }
        lamp = { position = [0, 9, 0], light = { type = 'spot', intensity = 4, cone = [10, 20] } }
        wall = { position = [0, 0, -5], collider.box = [4, 4, 2] }
        [objects.'tür']
        shape.box = [1, 1, 1]
        states.Far.position = [6, 0, 0]
        groups.Go = { easing = 'linear', actions.Move.keyframes = [{ time = 1, state = 'Far' }] }";

    static string _assets, _scratch;

    static void Expect(bool holds, string what)
    {
        if (!holds) throw new Exception("it is not so that " + what);
    }

    static void Refused(Status status, string words, Action call)
    {
        try { call(); }
        catch (CueworkException error)
        {
            Expect(error.Status == status && error.Message.Contains(words), $"{error.Status}: {error.Message} has {words}");
            return;
        }
        Expect(false, words + " is refused");
    }

    static Simulation Open()
    {
        using Scene scene = Scene.Read("scene.toml", path => path == "scene.toml" ? Encoding.UTF8.GetBytes(Level) : File.ReadAllBytes(Path.Combine(_assets, path)));
        return new Simulation(scene);
    }

    // Debian's Mono has an indexer on ReadOnlySpan that Roslyn cannot call, hence the arrays.
    static void FramesHaveTheirRecords()
    {
        using Simulation world = Open();
        world.Step();
        Frame frame = world.Frame(1, new Viewport(640, 360, Overlays.Colliders));
        Expect(frame.Info.Flags == FrameInfo.Reset && frame.Info.Tick == 1 && frame.Info.Environment.Exposure == 1, "the first frame resets");
        Expect(frame.Meshes.Length == 2 && frame.Meshes.ToArray()[1].Vertices.Of(frame.Vertices).Length == 24, "a box has 24 vertices");
        Expect(frame.Meshes.ToArray()[1].Vertices.Of(frame.Vertices).ToArray()[23].Color == Vector4.One && frame.Materials.ToArray()[frame.Materials.Length - 1].TransmissionMap.Image == Constants.None, "records line up");
        Expect(frame.Skins.Length == 1 && frame.Lines.Length == 12 && frame.Sheets.ToArray()[0].Quads.Count == 2, "it has a skin, lines and glyphs");
        Light lamp = frame.Lights.ToArray()[1];
        Expect(lamp.Kind == Light.Spot && lamp.Position.Y == 9 && lamp.Cone == new Vector2(10, 20), "it has the lamp");
        world.Execute("tür", "Go");
        for (int step = 0; step < 30; step++) world.Step();
        frame = world.Frame(1, new Viewport(640, 360));
        Expect(frame.Meshes.IsEmpty && frame.Placements.Length == 1 && frame.Placements.ToArray()[0].Matrix.Rows[3] == 3, "the next has only changes");
    }

    static void EventsRaysAndHistory()
    {
        using Simulation world = Open();
        using Snapshot start = world.Snapshot();
        world.Record(Path.Combine(_scratch, "csharp.mcap"));
        world.Execute("tür", "Go");
        world.Execute("nobody");
        world.Step();
        int seen = 0;
        foreach (SimulationEvent one in world.Events())
        {
            if (one.Type == EventType.ActionStarted && one.Object.Is("tür") && one.Name.ToString() == "Go") seen |= 1;
            if (one.Type == EventType.CommandFailed && one.Text.ToString().Contains("nobody")) seen |= 2;
            if (one.Type == EventType.Other && one.Kind.Is("sound_started") && one.Text.ToString().Contains("tone.wav")) seen |= 4;
        }
        Expect(seen == 7, "events have their fields");
        Expect(world.Raycast(Vector3.Zero, -Vector3.UnitZ, out RayHit hit) && hit.Object.Is("wall") && hit.Distance == 4 && hit.Normal == Vector3.UnitZ, "the ray meets the wall");
        Expect(!world.Raycast(Vector3.Zero, -Vector3.UnitZ, out _, 3.5f) && !world.Raycast(Vector3.Zero, -Vector3.UnitZ, out _, ignore: "wall"), "these do not");
        var (hash, save) = (world.Hash(), world.SaveBytes());
        world.Restore(start);
        Expect(world.Tick == 0 && world.Hash() != hash, "it has gone back");
        world.LoadBytes(save);
        Expect(world.Hash() == hash && world.NodeName(world.NodeId("tür")) == ("tür", "Root"), "it has loaded");
    }

    static void ASteadyFrameMakesNoGarbage()
    {
        using Simulation world = Open();
        var (samples, viewport) = (new float[1600], new Viewport(640, 360));
        long before = 0, work = 0;
        for (int frame = 0; frame < 200; frame++)
        {
            if (frame == 70) before = GC.GetAllocatedBytesForCurrentThread();
            world.Key("W", frame % 2 == 0);
            world.MouseMove(1, 2);
            world.Execute("tür", "Go");
            float alpha = world.Advance(1 / 60.0);
            foreach (SimulationEvent one in world.Events()) work += one.Object.Is("tür") ? 1 : 0;
            work += world.Frame(alpha, viewport).Skins.Length + world.Mix(samples);
            work += world.Raycast(Vector3.Zero, -Vector3.UnitZ, out RayHit hit) && hit.Object.Is("wall") ? 1 : 0;
        }
        long garbage = GC.GetAllocatedBytesForCurrentThread() - before;
        Expect(garbage == 0 && work > 200 * 1600, $"{garbage} bytes are no garbage");
    }

    static void BadInputThrows()
    {
        Refused(Status.BadScene, "scene.toml:2", () => Scene.FromText("[objects.a]\npositon = 1"));
        Refused(Status.BadScene, "no such file", () => Scene.Read("a.toml", path => null));
        Refused(Status.Invalid, "mine", () => Scene.Read("a.toml", path => throw new CueworkException(Status.Invalid, "mine")));
        Simulation world = Open();
        Refused(Status.Invalid, "execute", () => world.Submit("{\"cmd\": \"exekute\"}"));
        Refused(Status.Null, "json", () => world.Submit(null));
        Refused(Status.Invalid, "U+0000", () => world.Execute("a\0b"));
        Refused(Status.Invalid, "0 by 5", () => world.Frame(1, new Viewport(-3, 5)));
        Refused(Status.Invalid, "no server", () => _ = world.Connection);
        Refused(Status.BadFile, "not a Cuework save", () => world.LoadBytes(new byte[9]));
        world.Dispose();
        world.Dispose();
        Refused(Status.StaleId, "destroyed", world.Step);
    }

    static void AClientPredictsItsServer(string address)
    {
        Refused(Status.Network, "nowhere", () => Simulation.Connect(address + "nowhere", cache: _scratch));
        using Simulation world = Simulation.Connect(address, cache: _scratch);
        Refused(Status.Invalid, "server", world.Step);
        world.Execute("door", "Open");
        int seen = 0;
        for (int frame = 0; frame < 6000 && (seen & 1) == 0; frame++)
        {
            world.Frame(world.Advance(0), new Viewport(640, 360));
            foreach (SimulationEvent one in world.Events())
            {
                if (one.Type == EventType.ActionStarted) seen |= 1 << (int)one.Certainty;
            }
            Thread.Sleep(5);
        }
        Expect((seen & 3) == 3 && world.Connection.IsSynced && world.Connection.Mismatches == 0, "it is predicted and confirmed");
        Expect(world.Messages().ToString().Contains("welcome"), "it was welcomed");
    }

    static void Send(object component, string message) =>
        component.GetType().GetMethod(message, BindingFlags.NonPublic | BindingFlags.Instance).Invoke(component, null);

    // A point on a node must come out where Cuework has it, but mirrored in Z, whatever the turns above it.
    static void TheComponentMirrorsPoses()
    {
        var random = new Random(7);
        string Three(int most) => $"[{random.Next(-most, most)}, {random.Next(-most, most)}, {random.Next(-most, most)}]";
        for (int trial = 0; trial < 40; trial++)
        {
            File.WriteAllText(Path.Combine(_scratch, "scene.toml"), $@"[objects.o]
                position = {Three(9)}
                rotation = {Three(180)}
                nodes.Arm = {{ position = {Three(9)}, rotation = {Three(180)} }}
                nodes.Tip = {{ parent = 'Arm', position = [1, 2, 3] }}
                states.Turned.rotation = {Three(80)}
                groups.Turn.actions.a.keyframes = [{{ time = 1, state = 'Turned' }}]");
            (UnityEngine.Application.streamingAssetsPath, UnityEngine.Time.deltaTime) = (_scratch, 1 / 60f);
            var top = new UnityEngine.Transform();
            var root = new UnityEngine.Transform { parent = top };
            var arm = new UnityEngine.Transform { parent = root };
            var (world, renderer, events) = (top.Add(new CueworkWorld()), arm.Add(new UnityEngine.Renderer()), 0);
            world.Happened += one => events++;
            Send(world, "Awake");
            Send(arm.Add(new CueworkNode { objectName = "o", nodeName = "Arm" }), "Start");
            Send(root.Add(new CueworkNode { objectName = "o" }), "Start");
            world.Simulation.Execute("o", "Turn");
            for (int frame = 0; frame < 70; frame++) Send(world, "Update");
            using Simulation twin = Simulation.Open(Path.Combine(_scratch, "scene.toml"));
            twin.LoadBytes(world.Simulation.SaveBytes());
            Vector3 found = arm.TransformPoint(new UnityEngine.Vector3(1, 2, -3));
            float error = float.NaN;
            foreach (Pose pose in twin.Poses())
            {
                if (pose.Id == twin.NodeId("o", "Tip")) error = Vector3.Distance(found, pose.Position * new Vector3(1, 1, -1));
            }
            Expect(error < 1e-3 && events == 3 && renderer.enabled, $"{error} m is near, after {events} events");
            world.Simulation.Submit("{\"cmd\": \"despawn\", \"object\": \"o\"}");
            Send(world, "Update");
            Expect(!renderer.enabled, "what is gone is hidden");
            Send(world, "OnDestroy");
        }
    }

    static void Main(string[] arguments)
    {
        (_assets, _scratch) = (arguments[0], arguments[1]);
        FramesHaveTheirRecords();
        EventsRaysAndHistory();
        ASteadyFrameMakesNoGarbage();
        BadInputThrows();
        TheComponentMirrorsPoses();
        AClientPredictsItsServer(arguments[2]);
    }
}
