## Places a prefab and colliders in the real editor, saves, and reads back what Cuework makes of them.
@tool
extends EditorPlugin

var failures := 0


func expect(holds: bool, what: String) -> void:
	if not holds:
		failures += 1
		printerr("it is not so that ", what)


func write(path: String, text: String) -> void:
	FileAccess.open(path, FileAccess.WRITE).store_string(text)


func add(parent: Node, child: Node, called: String) -> Node:
	child.name = called
	parent.add_child(child)
	child.owner = EditorInterface.get_edited_scene_root()
	return child


func save() -> void:
	EditorInterface.save_scene_as("res://hall.tscn", false)
	for frame in 3:
		await get_tree().process_frame


func _enter_tree() -> void:
	await get_tree().create_timer(1).timeout
	write("res://hall.toml", "prefabs.crate.collider.box = [1, 1, 1]")
	write("res://hall.tscn", '[gd_scene format=3]\n[node name="Hall" type="CueworkWorld"]\ncuework_scene = "res://hall.toml"')
	EditorInterface.open_scene_from_path("res://hall.tscn")
	await get_tree().create_timer(1).timeout
	var world: CueworkWorld = EditorInterface.get_edited_scene_root()
	var corner: Node3D = add(world, Node3D.new(), "Corner")
	corner.rotation_degrees = Vector3(10, 20, 30)
	var crate: CueworkPrefab = add(corner, CueworkPrefab.new(), "Crate1")
	crate.prefab = "crate"
	crate.position = Vector3(0, 50, 0)
	var bodies := _add_bodies(corner)
	await save()
	expect("hall.placed.toml" in str(world.get_warnings()), "it asks for the include: %s" % world.get_warnings())

	write("res://hall.toml", 'include = ["hall.placed.toml"]\nprefabs.crate.collider.box = [1, 1, 1]')
	await save()
	expect(world.get_warnings().is_empty(), "there is no warning: %s" % world.get_warnings())
	expect(world.raycast(crate.global_position + Vector3.UP * 3, Vector3.DOWN).object == "Crate1", "the prefab is where it was put")
	for holder: CollisionShape3D in bodies:
		# Each shape's top is 1 above its middle.
		var top := holder.global_transform * Vector3.UP
		var hit := world.raycast(holder.global_transform * Vector3(0, 2, 0), -holder.global_basis.y)
		expect(hit.get("point", Vector3.INF).distance_to(top) < 0.005, "%s is at %s: %s" % [holder.shape, top, hit])

	crate.prefab = "crait"
	await save()
	expect("crait" in str(world.get_warnings()) and "crate" in str(world.get_warnings()), "an error shows on the node")
	crate.prefab = "crate"
	var mine := FileAccess.get_file_as_string("res://hall.placed.toml")
	write("res://hall.placed.toml", "# Mine.")
	await save()
	expect(FileAccess.get_file_as_string("res://hall.placed.toml") == "# Mine.", "a file of the user's is left alone")
	write("res://hall.placed.toml", mine)
	await save()
	expect(world.get_warnings().is_empty(), "the warnings go once all is well")
	print("it fails" if failures else "it passes")
	get_tree().quit(1 if failures else 0)


func _add_bodies(parent: Node) -> Array:
	var random := RandomNumberGenerator.new()
	random.seed = 7
	var holders := []
	for index in 30:
		var body: StaticBody3D = add(parent, StaticBody3D.new(), "Body%d" % index)
		var holder: CollisionShape3D = add(body, CollisionShape3D.new(), "Shape")
		for node: Node3D in [body, holder]:
			node.rotation = Vector3(random.randf_range(-3, 3), random.randf_range(-3, 3), random.randf_range(-3, 3))
		body.position = Vector3(20 * index, 0, 0)
		body.scale = Vector3.ONE * random.randf_range(0.5, 2)
		holder.position = Vector3(random.randf(), random.randf(), random.randf())
		var cube := BoxMesh.new()
		cube.size = Vector3(1, 2, 1)
		holder.shape = [BoxShape3D.new(), SphereShape3D.new(), CapsuleShape3D.new(), CylinderShape3D.new(), cube.create_convex_shape(), cube.create_trimesh_shape()][index % 6]
		if holder.shape is BoxShape3D:
			holder.shape.size = cube.size
		elif holder.shape is SphereShape3D:
			holder.shape.radius = 1
		holders.append(holder)
	return holders
