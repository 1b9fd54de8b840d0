## Joins a served world and plays one player's part of a script, until the server pauses. It then prints where it has got to.
## After `--` come the world's address, a token, the script and the player's number.
extends SceneTree


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var lines: Array[Dictionary] = []
	for text in FileAccess.get_file_as_string(arguments[2]).split("\n", false):
		var line: Dictionary = JSON.parse_string(text)
		if int(line.player) == int(arguments[3]):
			line.erase("player")
			lines.append(line)
	await process_frame
	var world := CueworkWorld.new()
	root.add_child(world)
	if world.connect_to_server(arguments[0], arguments[1]) != OK:
		quit(1)
		return
	print("joined")
	# Input goes into the last step of a frame, so each step needs a frame of its own.
	OS.low_processor_usage_mode_sleep_usec = 2000
	while not lines.is_empty() or not world.get_connection().is_paused:
		while not lines.is_empty() and lines[0].tick <= world.get_tick():
			var line: Dictionary = lines.pop_front()
			line.erase("tick")
			world.submit(line)
		await process_frame
	await create_timer(1).timeout
	print("ended ", JSON.stringify({hash = world.get_hash(), connection = world.get_connection()}))
	quit()
