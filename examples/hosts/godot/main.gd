## Opens a door and rides a lift. Give it the level and a path for the log, after `--`.
extends SceneTree

# Millimetres, so that every language works out the same places.
const STRIDE := 50
const DOOR := 1000
const LIFT := 5000

var goal := DOOR
var has_risen := false


func _initialize() -> void:
	var world := CueworkWorld.new()
	world.open(OS.get_cmdline_user_args()[0])
	world.record(OS.get_cmdline_user_args()[1])
	world.action_completed.connect(_on_action_completed)
	var x := 0
	var y := 0
	while not has_risen and world.get_tick() < 600:
		if x < goal:
			x += STRIDE
			if x == DOOR:
				world.interact("door", "hero")
		world.move_to("hero", Vector3(x / 1000.0, y / 1000.0, 0))
		world.step()
		y += roundi(world.read({cmd = "query", object = "hero"}).ground_delta[1] * 1000)
	var place: Array = world.read({cmd = "query", object = "hero"}).nodes.Root.world_position
	print("hero at %.2f %.2f, hash %s" % [place[0], place[1], world.get_hash()])
	world.close()
	world.free()
	quit()


func _on_action_completed(object: String, _group: String) -> void:
	goal = LIFT
	has_risen = object == "lift"
