## Headless Godot baselines, with its own nodes and no add-on.
## godot --headless --fixed-fps 60 --script main.gd -- <props | skeletons | glyphs | tinted> <count> <ticks>
extends SceneTree

const WARM_UP := 10
## One player's cache of tracks takes too long to build with more.
const PROPS_A_PLAYER := 1_000
const JOINTS := 64
const TEXT_GLYPHS := 1_000


func _initialize() -> void:
	await process_frame
	var arguments := OS.get_cmdline_user_args()
	var count := int(arguments[1])
	var makers := {
		props = _props,
		skeletons = _skeletons,
		glyphs = _texts.bind("[wave][pulse]%s[/pulse][/wave]"),
		tinted = _texts.bind("[wave][rainbow]%s[/rainbow][/wave]"),
	}
	# It gives something that must differ after each frame.
	var sample: Callable = makers[arguments[0]].call(count)
	var times := []
	for tick in WARM_UP + int(arguments[2]):
		var before: Variant = sample.call()
		var start := Time.get_ticks_usec()
		await process_frame
		if tick >= WARM_UP:
			times.append((Time.get_ticks_usec() - start) / 1000.0)
			if sample.call() == before:
				printerr("nothing moved in frame ", tick)
				quit(1)
				return
	times.sort()
	print("median=%.3fms" % times[times.size() / 2])
	quit()


func _clip(seconds: float) -> Animation:
	var clip := Animation.new()
	clip.length = seconds
	clip.loop_mode = Animation.LOOP_LINEAR
	return clip


## Adds a key every `interval` seconds for each of `places` and `turns`.
func _add_tracks(clip: Animation, path: String, interval: float, places: Array, turns: Array) -> void:
	var moves := clip.add_track(Animation.TYPE_POSITION_3D)
	var spins := clip.add_track(Animation.TYPE_ROTATION_3D)
	clip.track_set_path(moves, path)
	clip.track_set_path(spins, path)
	for key in places.size():
		clip.position_track_insert_key(moves, key * interval, places[key])
		clip.rotation_track_insert_key(spins, key * interval, turns[key])


func _props(count: int) -> Callable:
	var clip := _clip(2)
	var turns := [Quaternion.IDENTITY, Quaternion(Vector3.UP, PI / 2)]
	for index in PROPS_A_PLAYER:
		_add_tracks(clip, "p%d/Child" % index, 1, [Vector3.ZERO, Vector3.UP * 2], turns)
	var library := AnimationLibrary.new()
	library.add_animation("bob", clip)
	var last: Node3D
	for row in count / PROPS_A_PLAYER:
		var top := Node3D.new()
		for index in PROPS_A_PLAYER:
			var prop := Node3D.new()
			prop.name = "p%d" % index
			prop.position = Vector3(index, 0, row) * 3
			# Godot works a world pose out only for a node that can be drawn.
			last = MeshInstance3D.new()
			last.name = "Child"
			prop.add_child(last)
			top.add_child(prop)
		var player := AnimationPlayer.new()
		player.add_animation_library("", library)
		top.add_child(player)
		root.add_child(top)
		player.play("bob")
	return func() -> Transform3D: return last.global_transform


## Seven chains of nine joints on one root, which blend two clips.
func _skeletons(count: int) -> Callable:
	var library := AnimationLibrary.new()
	var blend := AnimationNodeBlendTree.new()
	blend.add_node("mix", AnimationNodeBlend2.new())
	blend.connect_node("output", 0, "mix")
	for side in 2:
		var axis: Vector3 = [Vector3.RIGHT, Vector3.BACK][side]
		var clip := _clip(1)
		for joint in JOINTS:
			var swings := range(31).map(func(key: int) -> float: return sin(key / 30.0 * TAU + joint * 0.3))
			var places := swings.map(func(swing: float) -> Vector3: return axis * 0.01 * swing + Vector3.UP * 0.1)
			var turns := swings.map(func(swing: float) -> Quaternion: return Quaternion(axis, swing / 2))
			_add_tracks(clip, "Rig:j%d" % joint, 1 / 30.0, places, turns)
		var source := AnimationNodeAnimation.new()
		source.animation = "c%d" % side
		library.add_animation(source.animation, clip)
		blend.add_node(source.animation, source)
		blend.connect_node("mix", side, source.animation)
	var rig: Skeleton3D
	for index in count:
		var top := Node3D.new()
		rig = Skeleton3D.new()
		rig.name = "Rig"
		for joint in JOINTS:
			rig.add_bone("j%d" % joint)
			rig.set_bone_parent(joint, 0 if joint % 9 == 1 else joint - 1)
		var tree := AnimationTree.new()
		tree.add_animation_library("", library)
		tree.tree_root = blend
		top.add_child(rig)
		top.add_child(tree)
		root.add_child(top)
		tree.set("parameters/mix/blend_amount", 0.4)
	return func() -> Transform3D: return rig.get_bone_global_pose(JOINTS - 1)


## Godot works its effects out as it draws, and the headless renderer discards the quads.
func _texts(count: int, markup: String) -> Callable:
	var draws := [0]
	for index in count / TEXT_GLYPHS:
		var label := RichTextLabel.new()
		label.bbcode_enabled = true
		label.size = Vector2(800, 600)
		label.text = markup % ("%05d %s" % [index, "quick brown fox ".repeat(70)]).left(TEXT_GLYPHS)
		label.draw.connect(func() -> void: draws[0] += 1)
		root.add_child(label)
	return func() -> int: return draws[0]
