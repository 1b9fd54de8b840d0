// Made from cuework.h by io/c/generate.py.
#pragma warning disable 649, 1591
using System;
using System.Numerics;
using System.Runtime.InteropServices;
using Cuework.Records;

namespace Cuework.Records
{
    /// <summary>The constants that belong to no record.</summary>
    public static class Constants
    {
        /// <summary>It has happened, and only a restore can take it back.</summary>
        public const uint Confirmed = 0;
        /// <summary>A predicting client expects it. It comes again, with the same identity, as confirmed or retracted.</summary>
        public const uint Predicted = 1;
        /// <summary>It was predicted, and has not happened after all.</summary>
        public const uint Retracted = 2;
        /// <summary>The outline should be thickened.</summary>
        public const uint ShapeEmbolden = 1;
        /// <summary>The outline should lean.</summary>
        public const uint ShapeSlant = 2;
        /// <summary>Shift a shape's flags right by this for the `wght` of a variable font, or 0.</summary>
        public const uint ShapeWeightShift = 16;
        /// <summary>Frames a second of the mix, which is stereo.</summary>
        public const uint MixRate = 48000;
        /// <summary>In place of an id, where there is none.</summary>
        public const uint None = 4294967295;
    }

    /// <summary>2 numbers.</summary>
    public unsafe struct Uint2
    {
        private fixed uint _items[2];
        /// <summary>One of them.</summary>
        public uint this[int index]
        {
            get => _items[Index(index)];
            set => _items[Index(index)] = value;
        }
        private static int Index(int index) =>
            (uint)index < 2 ? index : throw new IndexOutOfRangeException();
    }

    /// <summary>12 numbers.</summary>
    public unsafe struct Float12
    {
        private fixed float _items[12];
        /// <summary>One of them.</summary>
        public float this[int index]
        {
            get => _items[Index(index)];
            set => _items[Index(index)] = value;
        }
        private static int Index(int index) =>
            (uint)index < 12 ? index : throw new IndexOutOfRangeException();
    }

    /// <summary>4 numbers.</summary>
    public unsafe struct Byte4
    {
        private fixed byte _items[4];
        /// <summary>One of them.</summary>
        public byte this[int index]
        {
            get => _items[Index(index)];
            set => _items[Index(index)] = value;
        }
        private static int Index(int index) =>
            (uint)index < 4 ? index : throw new IndexOutOfRangeException();
    }

    /// <summary>4 numbers.</summary>
    public unsafe struct Ushort4
    {
        private fixed ushort _items[4];
        /// <summary>One of them.</summary>
        public ushort this[int index]
        {
            get => _items[Index(index)];
            set => _items[Index(index)] = value;
        }
        private static int Index(int index) =>
            (uint)index < 4 ? index : throw new IndexOutOfRangeException();
    }

    /// <summary>8 numbers.</summary>
    public unsafe struct Float8
    {
        private fixed float _items[8];
        /// <summary>One of them.</summary>
        public float this[int index]
        {
            get => _items[Index(index)];
            set => _items[Index(index)] = value;
        }
        private static int Index(int index) =>
            (uint)index < 8 ? index : throw new IndexOutOfRangeException();
    }

    /// <summary>One running world. An id of 0 is never valid.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawSimulation
    {
        /// <summary>It is never given twice.</summary>
        public ulong Id;
    }

    /// <summary>Something that happened.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawEvent
    {
        /// <summary>The step in which it happened.</summary>
        public ulong Tick;
        /// <summary>Not 0 while a rollback could reach it. A "retracted" event has that of the event that it takes back.</summary>
        public ulong Identity;
        /// <summary>Such as "action_started".</summary>
        public byte* Kind;
        /// <summary>The name of its object, or "".</summary>
        public byte* Object;
        /// <summary>All of it, as `cuework run --json` prints it.</summary>
        public byte* Json;
    }

    /// <summary>An event as plain fields. Those that it does not have are "" or 0.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawTypedEvent
    {
        /// <summary>The step in which it happened.</summary>
        public ulong Tick;
        /// <summary>As in CueworkEvent.</summary>
        public ulong Identity;
        /// <summary>Its "value", "index", "progress", "impulse" or "strength". True is 1.</summary>
        public double Value;
        /// <summary>Such as "action_started".</summary>
        public byte* Kind;
        /// <summary>The object that it is about.</summary>
        public byte* Object;
        /// <summary>The other object: its "other", "target" or "by".</summary>
        public byte* Other;
        /// <summary>Its "group", "name", "action", "node", "prefab", "cmd" or "level".</summary>
        public byte* Name;
        /// <summary>Its "state", "hint", "clip" or "message", or a variable's text. For CUEWORK_EVENT_OTHER, all of it in JSON.</summary>
        public byte* Text;
        /// <summary>Its kind, for a switch.</summary>
        public EventType EventType;
        /// <summary>CUEWORK_CONFIRMED, CUEWORK_PREDICTED or CUEWORK_RETRACTED.</summary>
        public uint Certainty;
        /// <summary>Its "player".</summary>
        public uint Player;
        /// <summary>1 if either collider is a trigger.</summary>
        public uint IsTrigger;
        /// <summary>Its "point" or "position".</summary>
        public Vector3 Point;
        /// <summary>Its "normal".</summary>
        public Vector3 Normal;
    }

    /// <summary>A place to look from.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Camera
    {
        /// <summary>Its node in the list of cameras, and else NONE.</summary>
        public uint Node;
        /// <summary>Where it is.</summary>
        public Vector3 Position;
        /// <summary>A quaternion x, y, z, w.</summary>
        public Quaternion Rotation;
        /// <summary>The vertical field of view, in degrees.</summary>
        public float Fov;
    }

    /// <summary>Whom a frame is for, and where it is shown. Zero all but the size for the defaults.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Viewport
    {
        /// <summary>Width and height, in pixels.</summary>
        public Uint2 Size;
        /// <summary>Pixels of the viewport to one of a text on the screen, or 0 for 1.</summary>
        public float Density;
        /// <summary>Whose controller gives the camera and the prompt. A predicting client takes its own.</summary>
        public uint Player;
        /// <summary>CUEWORK_OVERLAY_BOUNDS and the others, combined.</summary>
        public uint Overlays;
        /// <summary>The host's own camera, or with a `fov` of 0 the scene's.</summary>
        public Camera Camera;
    }

    /// <summary>What a scene says of its sky and weather.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Environment
    {
        /// <summary>Nothing falls.</summary>
        public const uint Clear = 0;
        /// <summary>It rains.</summary>
        public const uint Rain = 1;
        /// <summary>It snows.</summary>
        public const uint Snow = 2;
        /// <summary>What is behind everything. With an alpha of 0, a sky is.</summary>
        public Vector4 Background;
        /// <summary>Multiplies the light from the sky.</summary>
        public float Ambient;
        /// <summary>Multiplies all light.</summary>
        public float Exposure;
        /// <summary>The most point and spot lights that cast shadows at once.</summary>
        public uint ShadowedLights;
        /// <summary>CLEAR, RAIN or SNOW.</summary>
        public uint Weather;
        /// <summary>How thickly that falls. 1 is usual.</summary>
        public float WeatherIntensity;
        /// <summary>Metres a second.</summary>
        public Vector3 Wind;
    }

    /// <summary>What every frame gives whole.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public partial struct FrameInfo
    {
        /// <summary>Drop all that earlier frames gave. It is set in the first frame, and after a change of level or a reload.</summary>
        public const uint Reset = 1;
        /// <summary>The camera is the eye of a player who can use things.</summary>
        public const uint HasCrosshair = 2;
        /// <summary>The number of steps taken.</summary>
        public ulong Tick;
        /// <summary>The time that is shown, since tick 0.</summary>
        public double Seconds;
        /// <summary>RESET and HAS_CROSSHAIR, combined.</summary>
        public uint Flags;
        /// <summary>Pixels along each side of the glyph atlas. When it changes, make the texture anew.</summary>
        public uint AtlasSide;
        /// <summary>The image that all particles are cut from, or NONE before the first. It is premultiplied.</summary>
        public uint ParticleImage;
        /// <summary>Where the frame is seen from.</summary>
        public Camera Camera;
        /// <summary>The sky and the weather.</summary>
        public Environment Environment;
    }

    /// <summary>Something that is no longer drawn. A later frame may give its id to another.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Removal
    {
        /// <summary>A part.</summary>
        public const uint Part = 0;
        /// <summary>A skin.</summary>
        public const uint Skin = 1;
        /// <summary>A light.</summary>
        public const uint Light = 2;
        /// <summary>A camera.</summary>
        public const uint Camera = 3;
        /// <summary>A sheet.</summary>
        public const uint Sheet = 4;
        /// <summary>PART, SKIN, LIGHT, CAMERA or SHEET.</summary>
        public uint Kind;
        /// <summary>Its id. For a light or a camera, its node's.</summary>
        public uint Id;
    }

    /// <summary>A stretch of one of the frame's lists.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Span
    {
        /// <summary>The position of its first item.</summary>
        public uint First;
        /// <summary>How many items it has.</summary>
        public uint Count;
    }

    /// <summary>A picture.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Image
    {
        /// <summary>What maps call it by.</summary>
        public uint Id;
        /// <summary>1 if it holds sRGB colours, and 0 if plain numbers.</summary>
        public uint IsColor;
        /// <summary>Width and height.</summary>
        public Uint2 Size;
        /// <summary>Of `pixels`, row after row from the top.</summary>
        public Span Pixels;
    }

    /// <summary>A material's use of an image.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Map
    {
        /// <summary>Beyond its edge the image begins again.</summary>
        public const uint Repeat = 0;
        /// <summary>It runs backwards.</summary>
        public const uint Mirror = 1;
        /// <summary>The edge goes on.</summary>
        public const uint Clamp = 2;
        /// <summary>The image, or NONE.</summary>
        public uint Image;
        /// <summary>REPEAT, MIRROR or CLAMP, across and down.</summary>
        public Uint2 Wrap;
        /// <summary>1 if it is magnified without smoothing, and else 0.</summary>
        public uint IsPixelated;
    }

    /// <summary>A metallic-roughness material, as glTF has it. Each map multiplies its factor, and colours are linear.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Material
    {
        /// <summary>The backs of its triangles are drawn too.</summary>
        public const uint DoubleSided = 1;
        /// <summary>It shows its colour, whatever the light.</summary>
        public const uint Unlit = 2;
        /// <summary>What parts call it by.</summary>
        public uint Id;
        /// <summary>DOUBLE_SIDED and UNLIT, combined.</summary>
        public uint Flags;
        /// <summary>With alpha. A part's own colour stands in its place.</summary>
        public Vector4 Color;
        /// <summary>The light that it gives.</summary>
        public Vector3 Emissive;
        /// <summary>From 0 to 1.</summary>
        public float Metallic;
        /// <summary>From 0 to 1.</summary>
        public float Roughness;
        /// <summary>The alpha below which a part that is not blended is cut away.</summary>
        public float Cutoff;
        /// <summary>The share of the light that passes through it, as through glass.</summary>
        public float Transmission;
        /// <summary>How strongly the normal map tilts.</summary>
        public float NormalStrength;
        /// <summary>How strongly the occlusion map darkens.</summary>
        public float OcclusionStrength;
        /// <summary>Colour and alpha.</summary>
        public Map ColorMap;
        /// <summary>Colour.</summary>
        public Map EmissiveMap;
        /// <summary>Roughness in green and metallic in blue.</summary>
        public Map FinishMap;
        /// <summary>In tangent space, with green up.</summary>
        public Map NormalMap;
        /// <summary>In red.</summary>
        public Map OcclusionMap;
        /// <summary>In red.</summary>
        public Map TransmissionMap;
    }

    /// <summary>A box along the axes.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Bounds
    {
        /// <summary>The corner with the least coordinates.</summary>
        public Vector3 Min;
        /// <summary>The opposite corner.</summary>
        public Vector3 Max;
    }

    /// <summary>Triangles, lines or points.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Mesh
    {
        /// <summary>Without this it is shaded flat, and lines and points are unlit.</summary>
        public const uint HasNormals = 1;
        /// <summary>Without this its vertices are all white.</summary>
        public const uint HasColors = 2;
        /// <summary>Its parts have skins.</summary>
        public const uint Skinned = 4;
        /// <summary>What parts call it by.</summary>
        public uint Id;
        /// <summary>HAS_NORMALS, HAS_COLORS and SKINNED, combined.</summary>
        public uint Flags;
        /// <summary>The indices to a shape: 3 for triangles, counter-clockwise from outside, 2 for lines, or 1 for points.</summary>
        public uint Corners;
        /// <summary>The box around its vertices.</summary>
        public Bounds Bounds;
        /// <summary>Of `vertices`.</summary>
        public Span Vertices;
        /// <summary>Of `indices`, which count from its first vertex.</summary>
        public Span Indices;
        /// <summary>How many morph targets it has.</summary>
        public uint MorphCount;
        /// <summary>Of `numbers`. For each target and then each vertex, 6: what a weight of 1 adds to the position and to the normal.</summary>
        public Span Morphs;
        /// <summary>Of `numbers`, unless all maps take `uv`. For each vertex, 10: those of the maps after the colour map.</summary>
        public Span MapUvs;
        /// <summary>How many bulges it has.</summary>
        public uint BulgeCount;
        /// <summary>Of `numbers`. For each bulge and then each vertex, 14: its way outward, its weight, its mask and its slope's columns.</summary>
        public Span Bulges;
    }

    /// <summary>The matrices that skinned vertices choose from, as they are added or have changed. Their number never changes.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Skin
    {
        /// <summary>Ids are kept small, so they can index an array.</summary>
        public uint Id;
        /// <summary>Of `matrices`. Each has its inverse bind matrix in it already.</summary>
        public Span Matrices;
    }

    /// <summary>A mesh that a node draws, as it is added or given another look. Its node, piece, mesh and skin never change.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Part
    {
        /// <summary>What is behind it shows through, by its alpha.</summary>
        public const uint Blended = 1;
        /// <summary>Its colour is not its material's.</summary>
        public const uint Painted = 2;
        /// <summary>Its skin mirrors it, so its triangles wind the other way. A mirroring placement turns them once more.</summary>
        public const uint InsideOut = 4;
        /// <summary>Ids are kept small, so they can index an array.</summary>
        public uint Id;
        /// <summary>The node, as in poses.</summary>
        public uint Node;
        /// <summary>Its position among all that the node could draw.</summary>
        public uint Piece;
        /// <summary>What it draws.</summary>
        public uint Mesh;
        /// <summary>What it is made of.</summary>
        public uint Material;
        /// <summary>What deforms a skinned mesh, or NONE. Several parts may share it.</summary>
        public uint Skin;
        /// <summary>BLENDED, PAINTED and INSIDE_OUT, combined.</summary>
        public uint Flags;
        /// <summary>The material's colour, or the paint over that.</summary>
        public Vector4 Color;
    }

    /// <summary>An affine transform.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Matrix
    {
        /// <summary>Three rows of four, each of which ends in a part of the translation.</summary>
        public Float12 Rows;
    }

    /// <summary>Where a part is, as it is added or has moved.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Placement
    {
        /// <summary>The part.</summary>
        public uint Part;
        /// <summary>From its mesh, after any skin, to the world.</summary>
        public Matrix Matrix;
    }

    /// <summary>The shape of a part that has a skin or morph targets, as it is added or has changed.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Deformation
    {
        /// <summary>The part.</summary>
        public uint Part;
        /// <summary>A box that holds it, before its placement.</summary>
        public Bounds Bounds;
        /// <summary>Of `numbers`: one for each morph target.</summary>
        public Span MorphWeights;
        /// <summary>Of `bulges`: one for each of the mesh's.</summary>
        public Span Bulges;
    }

    /// <summary>A light that shines, as it is added or has changed.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Light
    {
        /// <summary>It shines one way everywhere.</summary>
        public const uint Directional = 0;
        /// <summary>It shines every way from one place.</summary>
        public const uint Point = 1;
        /// <summary>It shines in a cone.</summary>
        public const uint Spot = 2;
        /// <summary>Its node, or NONE for the sun that the sky has in a scene with no directional light.</summary>
        public uint Node;
        /// <summary>DIRECTIONAL, POINT or SPOT.</summary>
        public uint Kind;
        /// <summary>1 if it casts shadows, and else 0.</summary>
        public uint HasShadows;
        /// <summary>Where it is.</summary>
        public Vector3 Position;
        /// <summary>The way that it shines.</summary>
        public Vector3 Direction;
        /// <summary>With its temperature in it.</summary>
        public Vector3 Color;
        /// <summary>Scaled for the scene, so that pi makes a white surface white. A point or spot light gives it a metre away.</summary>
        public float Intensity;
        /// <summary>Where it has faded out, or 0 if only distance dims it.</summary>
        public float Range;
        /// <summary>A spot's inner and outer angle from its axis, in degrees.</summary>
        public Vector2 Cone;
    }

    /// <summary>New pixels for the glyph atlas, which is sRGB and not premultiplied.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Patch
    {
        /// <summary>Its left and top there.</summary>
        public Uint2 Origin;
        /// <summary>Width and height.</summary>
        public Uint2 Size;
        /// <summary>Of `pixels`, row after row from the top.</summary>
        public Span Pixels;
    }

    /// <summary>A plane of quads, as it is added or has changed. Those on the screen are drawn in the order of their ids.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Sheet
    {
        /// <summary>It is in the world, and not on the screen.</summary>
        public const uint InWorld = 1;
        /// <summary>Its quads are as they were, and are not given again.</summary>
        public const uint OnlyMoved = 2;
        /// <summary>The id of the sheet with the overlays' labels.</summary>
        public const uint Labels = 4294967293;
        /// <summary>The id of the sheet with the crosshair and the prompt. A host that draws its own leaves it out.</summary>
        public const uint Prompt = 4294967294;
        /// <summary>A text's id, or LABELS or PROMPT.</summary>
        public uint Id;
        /// <summary>IN_WORLD and ONLY_MOVED, combined.</summary>
        public uint Flags;
        /// <summary>From its quads' corners to the world, or to the viewport's pixels from the top left.</summary>
        public Matrix Matrix;
        /// <summary>Of `quads`, from back to front.</summary>
        public Span Quads;
    }

    /// <summary>A rectangle that faces the camera.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Particle
    {
        /// <summary>Its middle.</summary>
        public Vector3 Position;
        /// <summary>1 if it adds its light to what is behind it, and 0 if it covers that.</summary>
        public uint IsAdditive;
        /// <summary>With alpha, not premultiplied.</summary>
        public Vector4 Color;
        /// <summary>Its left, top, right and bottom in the particles' image, from 0 to 1.</summary>
        public Vector4 Uvs;
        /// <summary>Width and height.</summary>
        public Vector2 Size;
    }

    /// <summary>A line of an overlay, which shows through everything.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Line
    {
        /// <summary>One end.</summary>
        public Vector3 Start;
        /// <summary>The other.</summary>
        public Vector3 End;
        /// <summary>Its colour.</summary>
        public Vector3 Color;
    }

    /// <summary>What the player may do with the point in focus.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Prompt
    {
        /// <summary>In the world.</summary>
        public Vector3 Position;
        /// <summary>The position among `choices` of the one that the button would use.</summary>
        public uint Chosen;
        /// <summary>How much of a hold has passed, from 0 to 1.</summary>
        public float Confirm;
    }

    /// <summary>One line of the prompt.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Choice
    {
        /// <summary>Of `text`: the verb as the scene names it.</summary>
        public Span Verb;
        /// <summary>Of `text`: what to show, in the viewer's language.</summary>
        public Span Label;
        /// <summary>Of `text`: why it cannot be used, if the player is to be told.</summary>
        public Span Message;
        /// <summary>1 if it can be used, and else 0.</summary>
        public uint IsAvailable;
    }

    /// <summary>A node's pose in the world.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Pose
    {
        /// <summary>The node has not been reported before.</summary>
        public const uint Added = 1;
        /// <summary>The node is gone, and the pose means nothing.</summary>
        public const uint Removed = 2;
        /// <summary>The node should be drawn.</summary>
        public const uint Visible = 4;
        /// <summary>The node jumped here, so the pose is not blended.</summary>
        public const uint Snapped = 8;
        /// <summary>The node.</summary>
        public uint Id;
        /// <summary>CUEWORK_POSE_ADDED and the others, combined.</summary>
        public uint Flags;
        /// <summary>Metres.</summary>
        public Vector3 Position;
        /// <summary>A quaternion x, y, z, w, with w not negative.</summary>
        public Quaternion Rotation;
        /// <summary>A factor for each axis.</summary>
        public Vector3 Scale;
    }

    /// <summary>Four bytes of a picture.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Pixel
    {
        /// <summary>Red, green, blue and alpha.</summary>
        public Byte4 Rgba;
    }

    /// <summary>A corner of a mesh.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Vertex
    {
        /// <summary>Metres.</summary>
        public Vector3 Position;
        /// <summary>Zero unless the mesh has normals.</summary>
        public Vector3 Normal;
        /// <summary>From the top left.</summary>
        public Vector2 Uv;
        /// <summary>Linear. It multiplies the part's.</summary>
        public Vector4 Color;
        /// <summary>Four of its skin's matrices.</summary>
        public Ushort4 Joints;
        /// <summary>Their shares, which sum to 1 in a skinned mesh.</summary>
        public Vector4 Weights;
    }

    /// <summary>How far a bulge has swollen.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Bulge
    {
        /// <summary>The direction of the motion, or zero.</summary>
        public Vector3 Axis;
        /// <summary>Metres at a weight of 1.</summary>
        public float Amount;
        /// <summary>The share of the part along the axis that is taken out of each vertex's way outward.</summary>
        public float Bias;
        /// <summary>1 if it takes the place of the bulges before it, by each vertex's mask, and 0 if it adds to them.</summary>
        public float Reskins;
        /// <summary>The most metres that all bulges move a vertex.</summary>
        public float Cap;
    }

    /// <summary>A piece of the atlas, drawn from both sides.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Quad
    {
        /// <summary>The x and y of four corners, in order around it, with y down.</summary>
        public Float8 Corners;
        /// <summary>The same in the atlas, from 0 to 1.</summary>
        public Float8 Uvs;
        /// <summary>Linear, with alpha. It multiplies the atlas.</summary>
        public Vector4 Color;
    }

    /// <summary>What a host must change to show the present, since the last frame. Apply its lists in the order of these fields.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawFrame
    {
        /// <summary>The time, the camera and the sky, and whether to begin again.</summary>
        public FrameInfo Info;
        /// <summary>What is no longer drawn.</summary>
        public Removal* Removals;
        public UIntPtr RemovalsCount;
        /// <summary>New images.</summary>
        public Image* Images;
        public UIntPtr ImagesCount;
        /// <summary>New materials.</summary>
        public Material* Materials;
        public UIntPtr MaterialsCount;
        /// <summary>New meshes.</summary>
        public Mesh* Meshes;
        public UIntPtr MeshesCount;
        /// <summary>New and changed skins.</summary>
        public Skin* Skins;
        public UIntPtr SkinsCount;
        /// <summary>New parts, and those with another material or paint.</summary>
        public Part* Parts;
        public UIntPtr PartsCount;
        /// <summary>For new parts, and those that have moved.</summary>
        public Placement* Placements;
        public UIntPtr PlacementsCount;
        /// <summary>For new parts that can change their shape, and those that have.</summary>
        public Deformation* Deformations;
        public UIntPtr DeformationsCount;
        /// <summary>New and changed lights.</summary>
        public Light* Lights;
        public UIntPtr LightsCount;
        /// <summary>New and changed camera nodes.</summary>
        public Camera* Cameras;
        public UIntPtr CamerasCount;
        /// <summary>New pixels for the glyph atlas.</summary>
        public Patch* Patches;
        public UIntPtr PatchesCount;
        /// <summary>New and changed texts.</summary>
        public Sheet* Sheets;
        public UIntPtr SheetsCount;
        /// <summary>All particles, from back to front.</summary>
        public Particle* Particles;
        public UIntPtr ParticlesCount;
        /// <summary>All of the overlays' lines.</summary>
        public Line* Lines;
        public UIntPtr LinesCount;
        /// <summary>One whenever the player can use something.</summary>
        public Prompt* Prompts;
        public UIntPtr PromptsCount;
        /// <summary>All lines of the prompt.</summary>
        public Choice* Choices;
        public UIntPtr ChoicesCount;
        /// <summary>The nodes that have changed, drawn or not, as from cuework_poses.</summary>
        public Pose* Poses;
        public UIntPtr PosesCount;
        /// <summary>For images and patches.</summary>
        public Pixel* Pixels;
        public UIntPtr PixelsCount;
        /// <summary>For meshes.</summary>
        public Vertex* Vertices;
        public UIntPtr VerticesCount;
        /// <summary>For meshes.</summary>
        public uint* Indices;
        public UIntPtr IndicesCount;
        /// <summary>For meshes and deformations.</summary>
        public float* Numbers;
        public UIntPtr NumbersCount;
        /// <summary>For skins.</summary>
        public Matrix* Matrices;
        public UIntPtr MatricesCount;
        /// <summary>For deformations.</summary>
        public Bulge* Bulges;
        public UIntPtr BulgesCount;
        /// <summary>For sheets.</summary>
        public Quad* Quads;
        public UIntPtr QuadsCount;
        /// <summary>For choices: UTF-8, with no NUL.</summary>
        public byte* Text;
        public UIntPtr TextCount;
    }

    /// <summary>A simulation between two steps, in memory. An id of 0 is never valid.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawSnapshot
    {
        /// <summary>It is never given twice.</summary>
        public ulong Id;
    }

    /// <summary>A compiled scene, which any number of simulations can share. An id of 0 is never valid.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawScene
    {
        /// <summary>It is never given twice.</summary>
        public ulong Id;
    }

    /// <summary>How far a replay has got.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public partial struct Playback
    {
        /// <summary>The steps of its log that it has yet to take.</summary>
        public ulong StepsLeft;
        private byte _is_checked;
        /// <summary>Whether they are checked against the log's hashes, which those of another simulation version cannot be.</summary>
        public bool IsChecked { get => _is_checked != 0; set => _is_checked = (byte)(value ? 1 : 0); }
    }

    /// <summary>How to connect. Zero it for the defaults.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawConnectOptions
    {
        /// <summary>The token, or NULL for a server that asks for none.</summary>
        public byte* Token;
        /// <summary>Certificates in PEM to trust besides the system's, or NULL.</summary>
        public byte* Trust;
        /// <summary>The folder in which the world's files are cached, or NULL for the user's own.</summary>
        public byte* Cache;
        /// <summary>Whom to play as, from 0 to 255, unless the token is a player's.</summary>
        public uint Player;
        /// <summary>As for cuework_create.</summary>
        public uint Threads;
    }

    /// <summary>How a predicting client is doing. Counts are since it connected.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public partial struct Connection
    {
        /// <summary>Seconds to the server and back.</summary>
        public double Ping;
        /// <summary>The steps that it has taken beyond the last that it has heard of.</summary>
        public ulong Lead;
        /// <summary>How often it has gone back.</summary>
        public ulong Rollbacks;
        /// <summary>The rollbacks that have moved or turned the player's own object.</summary>
        public ulong Corrections;
        /// <summary>The inputs that reached the server after their steps.</summary>
        public ulong LateInputs;
        /// <summary>The server's steps whose hash it did not have.</summary>
        public ulong Mismatches;
        /// <summary>The player that it plays as, or -1.</summary>
        public int Player;
        private byte _is_synced;
        /// <summary>Whether it has a connection and the server's state.</summary>
        public bool IsSynced { get => _is_synced != 0; set => _is_synced = (byte)(value ? 1 : 0); }
        private byte _is_paused;
        /// <summary>Whether the world is paused.</summary>
        public bool IsPaused { get => _is_paused != 0; set => _is_paused = (byte)(value ? 1 : 0); }
    }

    /// <summary>A ray to cast.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawRay
    {
        /// <summary>In the world.</summary>
        public Vector3 Origin;
        /// <summary>Of any length but 0.</summary>
        public Vector3 Direction;
        /// <summary>Metres, or 0 for any.</summary>
        public float MaxDistance;
        private byte _triggers;
        /// <summary>Whether triggers count.</summary>
        public bool Triggers { get => _triggers != 0; set => _triggers = (byte)(value ? 1 : 0); }
        /// <summary>Only colliders on this channel count. It may be null.</summary>
        public byte* Channel;
        /// <summary>An object whose colliders do not count. It may be null.</summary>
        public byte* Ignore;
    }

    /// <summary>Where a ray first meets a collider.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawHit
    {
        /// <summary>The collider's object, or NULL if the ray meets nothing.</summary>
        public byte* Object;
        /// <summary>The collider's node, or NULL.</summary>
        public byte* Node;
        /// <summary>In the world.</summary>
        public Vector3 Point;
        /// <summary>That of the surface. It is zero if the ray began inside.</summary>
        public Vector3 Normal;
        /// <summary>Metres from the origin.</summary>
        public float Distance;
    }

    /// <summary>The host's own store of files. Its calls take turns, but may come from any thread that calls Cuework.</summary>
    [StructLayout(LayoutKind.Sequential)]
    internal unsafe partial struct RawReader
    {
        /// <summary>Handed to the two functions. It may be null.</summary>
        public void* User;
        /// <summary>Points `data` at the bytes of a file and returns true, or returns false if there is none. They are copied before its next call. `path` is relative to the scene's folder and parted by "/". It must not call Cuework.</summary>
        public void* Read;
        /// <summary>Called once, when nothing will be read any more, whether or not the scene compiled. It may be null.</summary>
        public void* Release;
    }

    /// <summary>A glyph's animated channels. Lengths are in pixels, y down, and colours are linear.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct GlyphState
    {
        /// <summary>1 is opaque.</summary>
        public float Opacity;
        /// <summary>Extra room after it, which moves the rest of its line along.</summary>
        public float LetterSpacing;
        /// <summary>Degrees clockwise about the pivot.</summary>
        public float Rotation;
        /// <summary>From its position.</summary>
        public Vector2 Translation;
        /// <summary>About the pivot.</summary>
        public Vector2 Scale;
        /// <summary>What x gains for each unit of y, and y for each of x.</summary>
        public Vector2 Shear;
        /// <summary>A point of its cell, from (0, 0) at the top left to (1, 1).</summary>
        public Vector2 Pivot;
        /// <summary>From the glyph to its shadow.</summary>
        public Vector2 ShadowOffset;
        /// <summary>The tint, and last its share in the mix.</summary>
        public Vector4 Color;
        /// <summary>With alpha. 0 casts none.</summary>
        public Vector4 ShadowColor;
    }

    /// <summary>A grapheme cluster as it stands in this tick.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct Glyph
    {
        /// <summary>The glyph has started its text's stage.</summary>
        public const uint Started = 1;
        /// <summary>It is a space or a line break.</summary>
        public const uint Whitespace = 2;
        /// <summary>It is punctuation.</summary>
        public const uint Punctuation = 4;
        /// <summary>It is Chinese, Japanese or Korean.</summary>
        public const uint Cjk = 8;
        /// <summary>It is an image.</summary>
        public const uint Decorator = 16;
        /// <summary>What its animations make of it.</summary>
        public GlyphState State;
        /// <summary>The text's colour mixed with the tint, in sRGB, and the text's own alpha.</summary>
        public Byte4 DisplayColor;
        /// <summary>CUEWORK_GLYPH_STARTED and the others, combined.</summary>
        public uint Flags;
        /// <summary>Pixels from the box's top left to its left edge, on the baseline, before any animation.</summary>
        public Vector2 Position;
        /// <summary>Its width in pixels.</summary>
        public float Advance;
        /// <summary>The em in pixels.</summary>
        public float Size;
        /// <summary>From 0.</summary>
        public uint Line;
        /// <summary>Where it begins and ends in the plain text.</summary>
        public Uint2 Bytes;
    }

    /// <summary>An outline to draw for a glyph.</summary>
    [StructLayout(LayoutKind.Sequential, Pack = 4)]
    public partial struct GlyphShape
    {
        /// <summary>The glyph's position in its text.</summary>
        public uint Glyph;
        /// <summary>For cuework_scene_font.</summary>
        public uint Font;
        /// <summary>The outline's index in that font.</summary>
        public uint Index;
        /// <summary>CUEWORK_SHAPE_EMBOLDEN and CUEWORK_SHAPE_SLANT, combined, and a weight above those.</summary>
        public uint Flags;
        /// <summary>Pixels from the glyph's position.</summary>
        public Vector2 Offset;
    }

}

namespace Cuework
{
    /// <summary>How a call went. A later release may add errors.</summary>
    public enum Status
    {
        /// <summary>It went well.</summary>
        Ok = 0,
        /// <summary>A pointer is null.</summary>
        Null = 1,
        /// <summary>A string is not UTF-8.</summary>
        BadUtf8 = 2,
        /// <summary>An id is of nothing that exists.</summary>
        StaleId = 3,
        /// <summary>A command is malformed, a read has no answer, or an argument makes no sense.</summary>
        Invalid = 4,
        /// <summary>A scene has errors.</summary>
        BadScene = 5,
        /// <summary>A save or log cannot be read or written.</summary>
        BadFile = 6,
        /// <summary>Cuework has a fault. That simulation cannot step until it is restored or loaded.</summary>
        Failed = 7,
        /// <summary>A server cannot be reached, or will not have this client.</summary>
        Network = 8,
    }

    /// <summary>The events that have plain fields. Each is named as in docs/commands.md. A later release may add more.</summary>
    public enum EventType
    {
        Other = 0,
        ActionStarted = 1,
        ActionCompleted = 2,
        ActionStopped = 3,
        ActionRejected = 4,
        ActionBlocked = 5,
        ActionUnblocked = 6,
        ActionTick = 7,
        KeyframeReached = 8,
        FocusChanged = 9,
        VarChanged = 10,
        CollisionEnter = 11,
        CollisionExit = 12,
        ZoneEntered = 13,
        ZoneLeft = 14,
        Grabbed = 15,
        Released = 16,
        Seen = 17,
        LostSight = 18,
        Heard = 19,
        Crushed = 20,
        Hit = 21,
        Arrived = 22,
        ClipEvent = 23,
        TextEvent = 24,
        TextCompleted = 25,
        InputPressed = 26,
        InputReleased = 27,
        InputAxis = 28,
        PlayerJoined = 29,
        PlayerLeft = 30,
        Spawned = 31,
        Despawned = 32,
        LevelChanged = 33,
        CommandFailed = 34,
        ScriptFailed = 35,
    }

    /// <summary>What to draw lines and labels for.</summary>
    [Flags] public enum Overlays
    {
        /// <summary>The box around what each object draws.</summary>
        Bounds = 1,
        /// <summary>Each point, with its name.</summary>
        Points = 2,
        /// <summary>Each interactor's cone.</summary>
        ViewCone = 4,
        /// <summary>From each interactor to the points in its range.</summary>
        LineOfSight = 8,
        /// <summary>Whether each gate passes.</summary>
        Gates = 16,
        /// <summary>Whether each point's addresses match.</summary>
        Tags = 32,
        /// <summary>Colliders, triggers and characters' capsules.</summary>
        Colliders = 64,
        /// <summary>Anchors, axes and limits.</summary>
        Constraints = 128,
        /// <summary>The navmesh.</summary>
        Navmesh = 256,
        /// <summary>The bones of models.</summary>
        Skeleton = 512,
        /// <summary>Where each group takes its nodes.</summary>
        Paths = 1024,
        /// <summary>A box where each key puts its nodes.</summary>
        Ghosts = 2048,
        /// <summary>Each zone.</summary>
        Zones = 4096,
        /// <summary>What each watcher sees, and how far each listener hears.</summary>
        Senses = 8192,
        /// <summary>Each agent's way to its goal.</summary>
        Routes = 16384,
    }

    public unsafe ref partial struct Frame
    {
        /// <summary>What is no longer drawn.</summary>
        public ReadOnlySpan<Removal> Removals => new ReadOnlySpan<Removal>(_raw.Removals, (int)_raw.RemovalsCount);
        /// <summary>New images.</summary>
        public ReadOnlySpan<Image> Images => new ReadOnlySpan<Image>(_raw.Images, (int)_raw.ImagesCount);
        /// <summary>New materials.</summary>
        public ReadOnlySpan<Material> Materials => new ReadOnlySpan<Material>(_raw.Materials, (int)_raw.MaterialsCount);
        /// <summary>New meshes.</summary>
        public ReadOnlySpan<Mesh> Meshes => new ReadOnlySpan<Mesh>(_raw.Meshes, (int)_raw.MeshesCount);
        /// <summary>New and changed skins.</summary>
        public ReadOnlySpan<Skin> Skins => new ReadOnlySpan<Skin>(_raw.Skins, (int)_raw.SkinsCount);
        /// <summary>New parts, and those with another material or paint.</summary>
        public ReadOnlySpan<Part> Parts => new ReadOnlySpan<Part>(_raw.Parts, (int)_raw.PartsCount);
        /// <summary>For new parts, and those that have moved.</summary>
        public ReadOnlySpan<Placement> Placements => new ReadOnlySpan<Placement>(_raw.Placements, (int)_raw.PlacementsCount);
        /// <summary>For new parts that can change their shape, and those that have.</summary>
        public ReadOnlySpan<Deformation> Deformations => new ReadOnlySpan<Deformation>(_raw.Deformations, (int)_raw.DeformationsCount);
        /// <summary>New and changed lights.</summary>
        public ReadOnlySpan<Light> Lights => new ReadOnlySpan<Light>(_raw.Lights, (int)_raw.LightsCount);
        /// <summary>New and changed camera nodes.</summary>
        public ReadOnlySpan<Camera> Cameras => new ReadOnlySpan<Camera>(_raw.Cameras, (int)_raw.CamerasCount);
        /// <summary>New pixels for the glyph atlas.</summary>
        public ReadOnlySpan<Patch> Patches => new ReadOnlySpan<Patch>(_raw.Patches, (int)_raw.PatchesCount);
        /// <summary>New and changed texts.</summary>
        public ReadOnlySpan<Sheet> Sheets => new ReadOnlySpan<Sheet>(_raw.Sheets, (int)_raw.SheetsCount);
        /// <summary>All particles, from back to front.</summary>
        public ReadOnlySpan<Particle> Particles => new ReadOnlySpan<Particle>(_raw.Particles, (int)_raw.ParticlesCount);
        /// <summary>All of the overlays' lines.</summary>
        public ReadOnlySpan<Line> Lines => new ReadOnlySpan<Line>(_raw.Lines, (int)_raw.LinesCount);
        /// <summary>One whenever the player can use something.</summary>
        public ReadOnlySpan<Prompt> Prompts => new ReadOnlySpan<Prompt>(_raw.Prompts, (int)_raw.PromptsCount);
        /// <summary>All lines of the prompt.</summary>
        public ReadOnlySpan<Choice> Choices => new ReadOnlySpan<Choice>(_raw.Choices, (int)_raw.ChoicesCount);
        /// <summary>The nodes that have changed, drawn or not, as from cuework_poses.</summary>
        public ReadOnlySpan<Pose> Poses => new ReadOnlySpan<Pose>(_raw.Poses, (int)_raw.PosesCount);
        /// <summary>For images and patches.</summary>
        public ReadOnlySpan<Pixel> Pixels => new ReadOnlySpan<Pixel>(_raw.Pixels, (int)_raw.PixelsCount);
        /// <summary>For meshes.</summary>
        public ReadOnlySpan<Vertex> Vertices => new ReadOnlySpan<Vertex>(_raw.Vertices, (int)_raw.VerticesCount);
        /// <summary>For meshes.</summary>
        public ReadOnlySpan<uint> Indices => new ReadOnlySpan<uint>(_raw.Indices, (int)_raw.IndicesCount);
        /// <summary>For meshes and deformations.</summary>
        public ReadOnlySpan<float> Numbers => new ReadOnlySpan<float>(_raw.Numbers, (int)_raw.NumbersCount);
        /// <summary>For skins.</summary>
        public ReadOnlySpan<Matrix> Matrices => new ReadOnlySpan<Matrix>(_raw.Matrices, (int)_raw.MatricesCount);
        /// <summary>For deformations.</summary>
        public ReadOnlySpan<Bulge> Bulges => new ReadOnlySpan<Bulge>(_raw.Bulges, (int)_raw.BulgesCount);
        /// <summary>For sheets.</summary>
        public ReadOnlySpan<Quad> Quads => new ReadOnlySpan<Quad>(_raw.Quads, (int)_raw.QuadsCount);
        /// <summary>For choices: UTF-8, with no NUL.</summary>
        public ReadOnlySpan<byte> Text => new ReadOnlySpan<byte>(_raw.Text, (int)_raw.TextCount);
    }

    internal static unsafe partial class Native
    {
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern byte* cuework_last_error();
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern byte* cuework_version();
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_events(RawSimulation @simulation, RawEvent** @events, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_typed_events(RawSimulation @simulation, RawTypedEvent** @events, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_frame(RawSimulation @simulation, float @alpha, Viewport @viewport, RawFrame* @frame);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_hash(RawSimulation @simulation, ulong* @hash);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_snapshot(RawSimulation @simulation, RawSnapshot* @snapshot);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_snapshot_destroy(RawSnapshot @snapshot);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_restore(RawSimulation @simulation, RawSnapshot @snapshot);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_forget_future(RawSimulation @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_save(RawSimulation @simulation, byte* @slot);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_load(RawSimulation @simulation, byte* @slot);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_save_bytes(RawSimulation @simulation, byte** @bytes, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_load_bytes(RawSimulation @simulation, byte* @bytes, UIntPtr @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_allow_state_loss(RawSimulation @simulation, [MarshalAs(UnmanagedType.U1)] bool @on);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_reload_scene(RawSimulation @simulation, RawScene @scene);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_record(RawSimulation @simulation, byte* @path);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_stop_recording(RawSimulation @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_record_in_memory(RawSimulation @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_take_log(RawSimulation @simulation, byte** @bytes, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_replay(byte* @bytes, UIntPtr @count, RawSimulation* @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_playback(RawSimulation @simulation, Playback* @playback);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_key(RawSimulation @simulation, uint @player, byte* @key, [MarshalAs(UnmanagedType.U1)] bool @pressed);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_mouse_button(RawSimulation @simulation, uint @player, byte* @button, [MarshalAs(UnmanagedType.U1)] bool @pressed);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_mouse_move(RawSimulation @simulation, uint @player, float @x, float @y);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scroll(RawSimulation @simulation, uint @player, float @notches);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_pad_connected(RawSimulation @simulation, uint @player, uint @pad, [MarshalAs(UnmanagedType.U1)] bool @connected);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_pad_button(RawSimulation @simulation, uint @player, uint @pad, byte* @button, [MarshalAs(UnmanagedType.U1)] bool @pressed);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_pad_axis(RawSimulation @simulation, uint @player, uint @pad, byte* @axis, float @value);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_execute(RawSimulation @simulation, byte* @object, byte* @action, byte* @instigator);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_interact(RawSimulation @simulation, byte* @object, byte* @instigator);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_move_to(RawSimulation @simulation, byte* @object, float* @position, float* @rotation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_connect(byte* @address, RawConnectOptions @options, RawSimulation* @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_connection(RawSimulation @simulation, Connection* @connection);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_messages(RawSimulation @simulation, byte** @json);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_renew_token(RawSimulation @simulation, byte* @token, ulong* @number);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_raycast(RawSimulation @simulation, RawRay @ray, RawHit* @hit);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene_open(byte* @path, RawScene* @scene);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene_from_text(byte* @source, RawScene* @scene);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene_read(byte* @entry, RawReader @reader, RawScene* @scene);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene_destroy(RawScene @scene);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene_preload_sound(RawScene @scene, byte* @path);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene_unload_sound(RawScene @scene, byte* @path);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene_warnings(RawScene @scene, byte** @warnings);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene_font(RawScene @scene, uint @font, byte** @bytes, UIntPtr* @count, uint* @face);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_poses(RawSimulation @simulation, float @alpha, Pose** @poses, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_node_id(RawSimulation @simulation, byte* @object, byte* @node, uint* @id);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_node_name(RawSimulation @simulation, uint @id, byte** @object, byte** @node);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_joints(RawSimulation @simulation, uint @node, float @alpha, float** @matrices, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_morphs(RawSimulation @simulation, uint @node, float** @weights, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_vertices(RawSimulation @simulation, uint @node, float** @vertices, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_text_id(RawSimulation @simulation, byte* @name, uint* @id);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_glyphs(RawSimulation @simulation, uint @text, Glyph** @glyphs, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_glyph_shapes(RawSimulation @simulation, uint @text, GlyphShape** @shapes, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_voices(RawSimulation @simulation, byte** @json);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_mix(RawSimulation @simulation, float* @samples, UIntPtr @capacity, UIntPtr* @count);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_create(RawScene @scene, uint @threads, RawSimulation* @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_open(byte* @path, uint @threads, RawSimulation* @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_destroy(RawSimulation @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_scene(RawSimulation @simulation, RawScene* @scene);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_submit(RawSimulation @simulation, byte* @json);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_step(RawSimulation @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_advance(RawSimulation @simulation, double @seconds, uint @max_steps, float* @alpha);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_tick(RawSimulation @simulation, ulong* @tick);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_is_settled(RawSimulation @simulation, byte* @is_settled);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_subscribe_action_ticks(RawSimulation @simulation, byte* @objects, [MarshalAs(UnmanagedType.U1)] bool @on);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_set_locale(RawSimulation @simulation, byte* @tag);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_read(RawSimulation @simulation, byte* @json, byte** @reply);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_dashboard(RawSimulation @simulation, byte* @address, byte** @url);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_close_dashboard(RawSimulation @simulation);
        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern Status cuework_ground_delta(RawSimulation @simulation, byte* @object, float* @delta);
    }
}
