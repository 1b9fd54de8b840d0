## Takes a screenshot, and holds it to `cuework render`'s. After `--`, give it a scene, a save, an eye, what to look at, the
## file to write and that other picture.
extends "case.gd"

## Pixels along a side of the blocks that are compared. Shading differs, so single pixels do.
const BLOCK := 8
const LEAST_CORRELATION := 0.9


func _initialize() -> void:
	await process_frame
	var given := OS.get_cmdline_user_args()
	var world := CueworkWorld.new()
	world.running = false
	world.cuework_scene = given[0]
	var camera := Camera3D.new()
	camera.fov = 50
	root.add_child(camera)
	camera.look_at_from_position(str_to_var("Vector3(%s)" % given[2]), str_to_var("Vector3(%s)" % given[3]))
	root.add_child(world)
	expect(world.load_game(given[1]) == OK, "the save loads")
	await frames(4)
	var picture := root.get_texture().get_image()
	picture.save_png(given[4])
	var correlation := _correlation(_blocks(picture), _blocks(Image.load_from_file(given[5])))
	print("the pictures correlate by %.3f" % correlation)
	expect(correlation > LEAST_CORRELATION, "they show the same")
	finish()


## The red, green and blue of each block.
func _blocks(image: Image) -> PackedByteArray:
	image.convert(Image.FORMAT_RGB8)
	image.resize(image.get_width() / BLOCK, image.get_height() / BLOCK, Image.INTERPOLATE_TRILINEAR)
	return image.get_data()


func _correlation(first: PackedByteArray, second: PackedByteArray) -> float:
	var means := Vector2.ZERO
	for index in first.size():
		means += Vector2(first[index], second[index]) / first.size()
	var sums := Vector3.ZERO
	for index in first.size():
		var away := Vector2(first[index], second[index]) - means
		sums += Vector3(away.x * away.x, away.y * away.y, away.x * away.y)
	return sums.z / sqrt(sums.x * sums.y)
