## Plays the vault. Click to take the mouse, walk with WASD, use things with E, and give the mouse back with F1.
## With `-- HOST:PORT/WORLD [TOKEN]` after Godot's own arguments, it joins a server.
extends Node3D

@onready var world: CueworkWorld = $World


func _ready() -> void:
	var arguments := OS.get_cmdline_user_args()
	if arguments:
		world.connect_to_server(arguments[0], arguments[1] if arguments.size() > 1 else "")
	world.action_started.connect(func(object: String, group: String) -> void: print(object, ": ", group))


func _input(input: InputEvent) -> void:
	if input is InputEventMouseButton and input.is_pressed():
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif input is InputEventKey and input.is_pressed() and input.keycode == KEY_F1:
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
