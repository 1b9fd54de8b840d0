## The node, as a game uses it. Give it the address of a served world, after `--`.
extends "case.gd"

const SCENE := """
prefabs.coin = { shape.sphere = 1, vars.worth = 1 }
[objects]
wall = { position = [0, 0, -5], collider.box = [4, 4, 2] }
gem = { prefab = "coin", vars.worth = 5 }
[objects.door]
position = [2, 0, 0]
rotation = [0, 90, 0]
nodes.Leaf = { shape.box = [1, 2, 0.1] }
states.Up.position = [0, 3, -1]
groups.Open.actions.a = { target = "@Leaf", keyframes = [{ time = 0.5, state = "Up" }] }
"""


func _initialize() -> void:
	await process_frame
	var world := CueworkWorld.new()
	world.running = false
	world.cuework_scene = write("res://level.toml", SCENE)
	world.stand_ins = {"DOOR": _stand_in(), "coin": _stand_in()}
	world.position = Vector3(0, 10, 0)
	root.add_child(world)
	await _stand_ins_follow(world)
	_commands_and_reads(world)
	await _input_is_passed_on(world)
	_errors_are_godots(world)
	await _travellers_keep_their_stand_ins(world)
	await _it_predicts_a_server(world)
	world.free()
	finish()


func _stand_in() -> PackedScene:
	var top := Node3D.new()
	var leaf := Node3D.new()
	leaf.name = "Leaf"
	top.add_child(leaf)
	leaf.owner = top
	var script := GDScript.new()
	script.source_code = "extends Node3D\nvar heard := []\nfunc _cuework_event(e): heard.append([e.event, get_parent().get_tick()])"
	script.reload()
	top.set_script(script)
	var scene := PackedScene.new()
	scene.pack(top)
	top.free()
	return scene


func _stand_ins_follow(world: CueworkWorld) -> void:
	expect(world.get_stand_in("Door") != null, "a stand-in is there at once")
	var heard := []
	world.action_completed.connect(func(object: String, group: String) -> void: heard.append([object, group, world.get_tick()]))
	expect(world.execute("door", "Open") == OK and world.spawn("c1", "coin", Vector3(1, 2, 3)) == OK, "commands are taken")
	for step in 30:
		world.step()
	await frames(2)
	var door := world.get_stand_in("door")
	expect(heard == [["door", "Open", 30]], "a handler can call back: %s" % [heard])
	expect(door.get_node("Leaf").global_position.is_equal_approx(Vector3(1, 13, 0)), "a named node follows its own")
	expect(door.heard[0] == ["action_started", 1], "a stand-in hears its object's events")
	expect(world.get_stand_in("gem") != null and world.get_stand_in("wall") == null, "a prefab's scene stands for its objects")
	var coin := world.get_stand_in("c1")
	expect(coin.global_position == Vector3(1, 12, 3), "a spawned object has one too")
	expect(coin.heard == [["spawned", 1]], "it hears of its first step")
	world.despawn("c1")
	world.step()
	expect(coin.heard[-1][0] == "despawned", "and of its last")
	world.get_stand_in("gem").free()
	root.remove_child(world)
	root.add_child(world)
	await frames(3)
	expect(world.get_stand_in("gem") == null, "a freed stand-in is null")
	expect(not is_instance_valid(coin) and world.get_tick() == 31, "it goes with its object, and the world survives a move")


func _commands_and_reads(world: CueworkWorld) -> void:
	var hit := world.raycast(Vector3.ZERO, Vector3.FORWARD)
	expect(hit.object == "wall" and hit.point == Vector3(0, 0, -4) and world.raycast(Vector3.ZERO, Vector3.FORWARD, 3).is_empty(), "rays")
	var before := world.get_hash()
	expect(world.save_game("res://slot.save") == OK, "it saves")
	var values := []
	world.var_changed.connect(func(_object: String, _name: String, value: Variant) -> void: values.append(value))
	world.set_var("gem", "worth", 7.5)
	world.submit({cmd = "teleport", object = &"gem", position = Vector3(4, 5, 6)})
	world.step()
	expect(values == [7.5] and world.read({cmd = "query", object = "gem"}).nodes.Root.position[2] == 6, "dictionaries are commands")
	expect(world.load_game("res://slot.save") == OK and world.get_hash() == before, "it loads")


func _input_is_passed_on(world: CueworkWorld) -> void:
	var events := []
	var note := func(event: Dictionary) -> void: events.append(event)
	world.event.connect(note)
	for code: Key in [KEY_SPACE, KEY_W, KEY_7, KEY_KP_7, KEY_F11, KEY_ENTER, KEY_SHIFT, KEY_BACKSLASH, KEY_UP, KEY_LAUNCH0]:
		var key := InputEventKey.new()
		key.physical_keycode = code
		key.pressed = true
		root.push_input(key)
	var stick := InputEventJoypadMotion.new()
	stick.axis = JOY_AXIS_RIGHT_Y
	stick.axis_value = 1
	root.push_input(stick)
	await frames(1)
	world.step()
	var input: Dictionary = world.read({cmd = "query", system = "input"})
	var keys: Array = input["keys"]
	keys.sort()
	expect(keys == ["7", "F11", "Keypad 7", "Left Shift", "Return", "Space", "Up", "W", "\\"], "keys have their names: %s" % input)
	expect(input.pad_axes.righty == 1 and events[0].action == "Jump", "input reaches actions: %s" % [events])
	world.event.disconnect(note)


func _errors_are_godots(world: CueworkWorld) -> void:
	var tick := world.get_tick()
	var endless := {cmd = "stop"}
	endless.object = endless
	for case: Array in [
		[world.open.bind(write("res://bad.toml", "[objects.a]\npositon = 1")), ERR_PARSE_ERROR, "bad.toml:2"],
		[world.open.bind("res://gone.toml"), ERR_PARSE_ERROR, "gone.toml"],
		[world.submit.bind({cmd = "exekute"}), ERR_INVALID_PARAMETER, "execute"],
		[world.submit.bind({cmd = "stop", object = root}), ERR_INVALID_PARAMETER, "not data"],
		[world.submit.bind(endless), ERR_INVALID_PARAMETER, "holds itself"],
		[world.set_var.bind("gem", "worth", NAN), ERR_INVALID_PARAMETER, "finite"],
		[world.load_game.bind("res://bad.toml"), ERR_FILE_CANT_OPEN, "not a Cuework save"],
		[world.connect_to_server.bind("no address"), ERR_CANT_CONNECT, "no address"],
	]:
		expect(case[0].call() == case[1] and case[2] in world.get_last_error(), "%s has %s" % [world.get_last_error(), case[2]])
	endless.clear()
	expect(world.get_tick() == tick, "what was running goes on")
	world.close()
	expect(world.step() == ERR_INVALID_PARAMETER and world.read({cmd = "query"}) == null, "a closed world refuses")


func _travellers_keep_their_stand_ins(world: CueworkWorld) -> void:
	write("res://crypt.toml", "objects.urn.prefab = 'coin'")
	world.open(write("res://hall.toml", "levels.crypt = 'crypt.toml'\nprefabs.coin = {}\nobjects = { door.persist = true, urn.prefab = 'coin' }"))
	await frames(2)
	var before := [world.get_stand_in("door"), world.get_stand_in("urn")]
	world.submit({cmd = "change_level", level = "crypt"})
	world.teleport("door", Vector3(7, 0, 0))
	world.step()
	expect(world.get_stand_in("door") == before[0] and before[0].global_position.x == 7, "a traveller keeps its instance")
	expect(world.get_stand_in("urn") != before[1] and world.get_stand_in("urn").name == "urn", "its namesake has another")


func _it_predicts_a_server(world: CueworkWorld) -> void:
	var certainties := []
	var started := []
	world.event.connect(func(event: Dictionary) -> void: if event.event == "action_started": certainties.append(event.certainty))
	world.action_started.connect(func(object: String, _group: String) -> void: started.append(object))
	expect(world.connect_to_server(OS.get_cmdline_user_args()[0]) == OK and world.execute("door", "Open") == OK, "it joins")
	var deadline := Time.get_ticks_msec() + 60_000
	while "confirmed" not in certainties and Time.get_ticks_msec() < deadline:
		await process_frame
	expect(certainties[0] == "predicted" and certainties[-1] == "confirmed" and "door" in started, "it is predicted, then confirmed")
	expect(world.get_connection().mismatches == 0 and world.get_stand_in("door") != null, "it shows the server's world")
