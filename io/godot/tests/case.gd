## What the tests share. Each ends by printing that it passes, since a script's error does not end Godot.
extends SceneTree

var failures := 0


func expect(holds: bool, what: String) -> void:
	if not holds:
		failures += 1
		printerr("it is not so that ", what)


func write(path: String, text: String) -> String:
	FileAccess.open(path, FileAccess.WRITE).store_string(text)
	return path


func frames(count: int) -> void:
	for frame in count:
		await process_frame


func finish() -> void:
	print("it fails" if failures else "it passes")
	quit(1 if failures else 0)
