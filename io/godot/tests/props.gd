## Times 10,000 moving props through the add-on, and as many through one AnimationPlayer.
extends "case.gd"

const PROPS := 10_000
const FRAMES := 60
const ROUNDS := 5
const SCENE := """
[prefabs.prop]
shape.box = [1, 1, 1]
on_start = ["!Bob"]
states.Up = { position = [0, 2, 0], rotation = [0, 90, 0] }
groups.Bob = { easing = "linear", actions.a.keyframes = [{ time = 1, state = "Up" }, { time = 2, state = "@Loop" }] }
"""


func _initialize() -> void:
	await process_frame
	var ratios := []
	for turn in ROUNDS:
		var own := await _time(_cuework)
		var theirs := await _time(_animation_player)
		ratios.append([own / theirs, own, theirs])
	ratios.sort()
	print("the add-on takes %.2f of AnimationPlayer's time: %.2f ms and %.2f ms a frame" % ratios[ROUNDS / 2])
	finish()


## Milliseconds for a whole frame of the engine, with one step of animation in it.
func _time(make: Callable) -> float:
	var node: Node = make.call()
	await frames(10)
	var start := Time.get_ticks_usec()
	await frames(FRAMES)
	var taken := (Time.get_ticks_usec() - start) / 1000.0 / FRAMES
	if node is CueworkWorld:
		var groups: Dictionary = node.read({cmd = "query", object = "p%d" % (PROPS - 1)}).groups
		expect(groups.Bob.playing and node.get_tick() >= FRAMES + 9, "every prop moves in every frame")
	node.free()
	return taken


func _place(index: int) -> Vector3:
	return Vector3(index % 100, 0, index / 100) * 2


func _cuework() -> Node:
	var world := CueworkWorld.new()
	expect(world.open(write("res://props.toml", SCENE)) == OK, "the scene opens")
	root.add_child(world)
	for index in 0 if failures else PROPS:
		world.spawn("p%d" % index, "prop", _place(index))
	return world


func _animation_player() -> Node:
	var top := Node3D.new()
	var mesh := BoxMesh.new()
	var clip := Animation.new()
	clip.length = 2
	clip.loop_mode = Animation.LOOP_LINEAR
	for index in PROPS:
		var prop := MeshInstance3D.new()
		prop.name = "p%d" % index
		prop.mesh = mesh
		top.add_child(prop)
		var moves := clip.add_track(Animation.TYPE_POSITION_3D)
		var turns := clip.add_track(Animation.TYPE_ROTATION_3D)
		clip.track_set_path(moves, NodePath(prop.name))
		clip.track_set_path(turns, NodePath(prop.name))
		for key in 2:
			clip.position_track_insert_key(moves, key, _place(index) + Vector3.UP * 2 * key)
			clip.rotation_track_insert_key(turns, key, Quaternion(Vector3.UP, PI / 2 * key))
	var library := AnimationLibrary.new()
	library.add_animation("bob", clip)
	var player := AnimationPlayer.new()
	player.add_animation_library("", library)
	top.add_child(player)
	root.add_child(top)
	player.play("bob")
	return top
