// Every function of cuework.h, used well and badly. Give it the folder of the test assets and a scratch folder.

#undef NDEBUG
#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuework.h"

#define OK(call) expect(call, CUEWORK_OK, "", #call)
#define REFUSED(call, status, words) expect(call, status, words, #call)

static void expect(CueworkStatus found, CueworkStatus status, const char *words, const char *call) {
    if (found != status || !strstr(cuework_last_error(), words)) {
        fprintf(stderr, "%s gave %d: %s\n", call, found, cuework_last_error());
        exit(1);
    }
}

static const char SCENE[] =
    "locales = { en = 'en.ftl', de = 'de.ftl' }\n"
    "texts.sign = { message = 'greeting', play_on_start = true }\n"
    "[objects]\n"
    "arm = { mesh = 'arm.gltf', animator.clip = 'Bend' }\n"
    "hum.audio = { sound = 'tone.wav', loop = true, play_on_start = true }\n"
    "hero.character.owner = 'host'\n"
    "cart = { states.Far.position = [6, 0, 0], groups.Go = { easing = 'linear', actions.Move.keyframes = [{ time = 1, state = 'Far' }] } }\n";

typedef struct {
    const char *folder;
    uint8_t bytes[1 << 16];
    CueworkSimulation meddle_with;
    int releases;
} Store;

static bool read_file(void *user, const char *path, const uint8_t **data, size_t *size) {
    Store *store = user;
    if (store->meddle_with.id) REFUSED(cuework_step(store->meddle_with), CUEWORK_INVALID, "asset reader");
    if (strcmp(path, "scene.toml") == 0) {
        *data = (const uint8_t *)SCENE, *size = strlen(SCENE);
        return true;
    }
    if (strstr(path, ".ftl")) {
        const char *words = *path == 'e' ? "greeting = Hi" : "greeting = Hallo";
        *data = (const uint8_t *)words, *size = strlen(words);
        return true;
    }
    char whole[4096];
    snprintf(whole, sizeof whole, "%s/%s", store->folder, path);
    FILE *file = fopen(whole, "rb");
    if (!file) return false;
    *data = store->bytes, *size = fread(store->bytes, 1, sizeof store->bytes, file);
    return fclose(file) == 0;
}

static void release(void *user) { ((Store *)user)->releases++; }

static size_t count_events(CueworkSimulation world, const char *kind) {
    const CueworkEvent *events;
    size_t count, found = 0;
    OK(cuework_events(world, &events, &count));
    for (size_t index = 0; index < count; index++) {
        assert(strstr(events[index].json, events[index].kind) && strstr(events[index].json, events[index].object));
        const char *reply;
        OK(cuework_read(world, "{\"cmd\": \"query\", \"system\": \"scene\"}", &reply));
        found += strcmp(events[index].kind, kind) == 0;
    }
    return found;
}

static void *push_cart(void *world) {
    OK(cuework_submit(*(CueworkSimulation *)world, "{\"cmd\": \"execute\", \"object\": \"cart\"}"));
    assert(*cuework_last_error() == 0);
    return NULL;
}

static void show(CueworkSimulation world) {
    const CueworkPose *poses;
    const CueworkGlyph *glyphs;
    const CueworkGlyphShape *shapes;
    const float *numbers;
    const char *object, *node, *json;
    const uint8_t *font;
    uint32_t arm, cart, sign, face;
    size_t count;
    float alpha, samples[8000], delta[3] = {9, 9, 9};
    pthread_t thread;

    OK(cuework_poses(world, 1, &poses, &count));
    OK(cuework_node_name(world, poses[3].id, &object, &node));
    assert(count == 4 && strcmp(object, "cart") == 0 && strcmp(node, "Root") == 0 && poses[3].flags & CUEWORK_POSE_ADDED);
    OK(cuework_node_id(world, object, node, &cart));
    assert(pthread_create(&thread, NULL, push_cart, &world) == 0 && pthread_join(thread, NULL) == 0);
    OK(cuework_subscribe_action_ticks(world, "c*", true));
    OK(cuework_advance(world, 2.5 / 60, 8, &alpha));
    OK(cuework_subscribe_action_ticks(world, "c*", false));
    assert(count_events(world, "action_tick") == 2);
    OK(cuework_poses(world, alpha, &poses, &count));
    assert(count == 1 && poses->id == cart && fabsf(poses->position[0] - 0.15f) < 1e-4f && poses->rotation[3] == 1);

    OK(cuework_node_id(world, "arm", "Root", &arm));
    OK(cuework_joints(world, arm, 1, &numbers, &count));
    assert(count > 1 && numbers[16 * count - 1] == 1);
    OK(cuework_vertices(world, arm, &numbers, &count));
    assert(count > 2 && isfinite(numbers[3 * count - 1]));
    OK(cuework_morphs(world, cart, &numbers, &count));
    assert(count == 0);

    CueworkScene scene;
    OK(cuework_text_id(world, "sign", &sign));
    OK(cuework_set_locale(world, "de-AT"));
    OK(cuework_glyphs(world, sign, &glyphs, &count));
    assert(count == 5);
    REFUSED(cuework_set_locale(world, "no tag"), CUEWORK_INVALID, "`no tag`");
    OK(cuework_set_locale(world, NULL));
    OK(cuework_glyphs(world, sign, &glyphs, &count));
    assert(count == 2 && glyphs[1].bytes[0] == 1 && glyphs[1].position[0] == glyphs[0].advance);
    OK(cuework_scene(world, &scene));
    OK(cuework_glyph_shapes(world, sign, &shapes, &count));
    assert(count == 2 && shapes[1].glyph == 1);
    OK(cuework_scene_font(scene, shapes[0].font, &font, &count, &face));
    assert(count > 1000 && face == 0 && font[1] == 1);
    OK(cuework_scene_destroy(scene));

    OK(cuework_voices(world, &json));
    assert(strstr(json, "\"sound\":\"tone.wav\""));
    OK(cuework_mix(world, samples, 8000, &count));
    assert(count == 2 * 2 * CUEWORK_MIX_RATE / 60 && fabsf(samples[1000]) + fabsf(samples[1010]) > 0 && samples[7999] == 0);

    OK(cuework_move_to(world, "hero", (float[]){1, 2, 3}, (float[]){0, 180, 0}));
    OK(cuework_step(world));
    OK(cuework_read(world, "{\"cmd\": \"query\", \"object\": \"hero\"}", &json));
    assert(strstr(json, "\"position\":[1.0,2.0,3.0]"));
    OK(cuework_ground_delta(world, "hero", delta));
    assert(delta[0] == 0 && delta[2] == 0);
}

static void history(CueworkSimulation world, const char *folder) {
    char slot[4096], log[4096];
    snprintf(slot, sizeof slot, "%s/slot.save", folder);
    snprintf(log, sizeof log, "%s/api.mcap", folder);
    CueworkSnapshot snapshot;
    const uint8_t *bytes;
    uint64_t before, after, tick;
    size_t count;
    bool is_settled;

    const char *url;
    OK(cuework_dashboard(world, "127.0.0.1:0", &url));
    assert(strncmp(url, "http://127.0.0.1:", 17) == 0);
    OK(cuework_close_dashboard(world));

    OK(cuework_record(world, log));
    OK(cuework_hash(world, &before));
    OK(cuework_save(world, slot));
    OK(cuework_snapshot(world, &snapshot));
    OK(cuework_submit(world, "{\"cmd\": \"despawn\", \"object\": \"cart\"}"));
    OK(cuework_step(world));
    assert(count_events(world, "despawned") == 1);
    OK(cuework_restore(world, snapshot));
    OK(cuework_step(world));
    assert(count_events(world, "retracted") == 2);
    OK(cuework_forget_future(world));
    OK(cuework_load(world, slot));
    OK(cuework_save_bytes(world, &bytes, &count));
    OK(cuework_load_bytes(world, bytes, count));
    OK(cuework_hash(world, &after));
    OK(cuework_tick(world, &tick));
    OK(cuework_is_settled(world, &is_settled));
    assert(before == after && tick == 3 && !is_settled);

    CueworkScene edited;
    const char *warnings;
    OK(cuework_scene_from_text("objects.cart.states.Up = {}", &edited));
    CueworkSimulation stranger;
    OK(cuework_create(edited, 1, &stranger));
    REFUSED(cuework_load(stranger, slot), CUEWORK_BAD_FILE, "another scene");
    OK(cuework_allow_state_loss(stranger, true));
    OK(cuework_load(stranger, slot));
    OK(cuework_destroy(stranger));
    REFUSED(cuework_scene_preload_sound(edited, "none.wav"), CUEWORK_INVALID, "none.wav");
    OK(cuework_scene_unload_sound(edited, "none.wav"));
    OK(cuework_scene_warnings(edited, &warnings));
    assert(strstr(warnings, "nothing in the scene uses"));
    OK(cuework_reload_scene(world, edited));
    assert(count_events(world, "scene_reloaded") == 1);
    REFUSED(cuework_restore(world, snapshot), CUEWORK_INVALID, "another scene");
    OK(cuework_stop_recording(world));
    OK(cuework_scene_destroy(edited));
    OK(cuework_snapshot_destroy(snapshot));
    REFUSED(cuework_snapshot_destroy(snapshot), CUEWORK_STALE_ID, "no snapshot");
    REFUSED(cuework_restore(world, snapshot), CUEWORK_STALE_ID, "no snapshot");
    REFUSED(cuework_reload_scene(world, edited), CUEWORK_STALE_ID, "no scene");
}

static void misuse(CueworkSimulation world, CueworkScene scene) {
    const CueworkEvent *events;
    const CueworkPose *poses;
    const CueworkGlyph *glyphs;
    const float *numbers;
    const char *text;
    CueworkSimulation other = {0};
    CueworkScene unmade;
    uint32_t id;
    size_t count;
    float three[3] = {0};

    OK(cuework_submit(world, "{\"cmd\": \"despawn\", \"object\": \"gh\\u0000ost\"}"));
    OK(cuework_step(world));
    const CueworkStatus nulls[] = {
        cuework_open(NULL, 1, &other),           cuework_create(scene, 1, NULL),
        cuework_scene_open(NULL, &unmade),       cuework_scene_from_text("", NULL),
        cuework_scene_warnings(scene, NULL),     cuework_scene_read("a", (CueworkReader){0}, &unmade),
        cuework_submit(world, NULL),             cuework_move_to(world, "hero", NULL, NULL),
        cuework_advance(world, 1, 8, NULL),      cuework_events(world, NULL, &count),
        cuework_events(world, &events, NULL),    cuework_poses(world, 1, &poses, NULL),
        cuework_read(world, NULL, &text),        cuework_node_id(world, "cart", NULL, &id),
        cuework_node_name(world, 0, &text, NULL), cuework_joints(world, 0, 1, NULL, &count),
        cuework_mix(world, NULL, 9, &count),     cuework_ground_delta(world, "hero", NULL),
        cuework_hash(world, NULL),               cuework_snapshot(world, NULL),
        cuework_save(world, NULL),               cuework_load_bytes(world, NULL, 9),
        cuework_record(world, NULL),             cuework_voices(world, NULL),
    };
    for (size_t index = 0; index < sizeof nulls / sizeof *nulls; index++) REFUSED(nulls[index], CUEWORK_NULL, "is null");
    const CueworkEvent *failure;
    OK(cuework_events(world, &failure, &count));
    assert(count == 1 && strcmp(failure->object, "gh\xef\xbf\xbdost") == 0);

    REFUSED(cuework_submit(world, "{\"cmd\": \"\xff\"}"), CUEWORK_BAD_UTF8, "`json` is not UTF-8 at byte 9");
    REFUSED(cuework_open("caf\xe9.toml", 1, &other), CUEWORK_BAD_UTF8, "`path`");
    REFUSED(cuework_submit(world, "{\"cmd\": \"exectue\"}"), CUEWORK_INVALID, "did you mean `execute`");
    REFUSED(cuework_read(world, "{\"cmd\": \"query\", \"object\": \"kart\"}", &text), CUEWORK_INVALID, "`cart`");
    REFUSED(cuework_advance(world, NAN, 8, three), CUEWORK_INVALID, "NaN");
    REFUSED(cuework_ground_delta(world, "cart", three), CUEWORK_INVALID, "not the host's");
    REFUSED(cuework_scene_from_text("[objects.a]\npositon = 1", &unmade), CUEWORK_BAD_SCENE, "scene.toml:2");
    REFUSED(cuework_scene_open("/nowhere/a.toml", &unmade), CUEWORK_BAD_SCENE, "cannot read");
    REFUSED(cuework_load(world, "/nowhere/a.save"), CUEWORK_BAD_FILE, "cannot read");
    REFUSED(cuework_load_bytes(world, (const uint8_t *)"junk", 4), CUEWORK_BAD_FILE, "not a Cuework save");
    REFUSED(cuework_joints(world, 999, 1, &numbers, &count), CUEWORK_STALE_ID, "no node 999");
    REFUSED(cuework_glyphs(world, 7, &glyphs, &count), CUEWORK_STALE_ID, "no text 7");
    REFUSED(cuework_step(other), CUEWORK_STALE_ID, "no simulation 0");
    REFUSED(cuework_step((CueworkSimulation){scene.id}), CUEWORK_STALE_ID, "no simulation");
}

static void typed(void) {
    CueworkScene scene;
    CueworkSimulation world;
    CueworkFrame frame;
    CueworkHit hit;
    CueworkConnection connection;
    const CueworkTypedEvent *events;
    const char *json;
    size_t count;
    uint64_t number;
    OK(cuework_scene_from_text(
        "[objects.door]\nposition = [0, 0, -3]\nshape.box = [1, 2, 1]\ncollider.box = [1, 2, 1]\ntags = ['!Open']\n"
        "states.Up.position = [0, 6, 0]\ngroups.Open.actions.a.keyframes = [{ time = 1, state = 'Up' }]", &scene));
    OK(cuework_create(scene, 1, &world));
    CueworkViewport viewport = {.size = {640, 360}, .overlays = CUEWORK_OVERLAY_COLLIDERS};
    OK(cuework_frame(world, 1, viewport, &frame));
    assert(frame.info.flags == CUEWORK_FRAME_INFO_RESET && frame.parts_count == 1 && frame.lines_count == 12);
    assert(frame.meshes[0].indices.count == 36 && frame.placements[0].matrix.rows[11] == -3 && frame.parts[0].skin == CUEWORK_NONE);

    CueworkRay ray = {.direction = {0, 0, -1}};
    OK(cuework_raycast(world, ray, &hit));
    assert(strcmp(hit.object, "door") == 0 && strcmp(hit.node, "Root") == 0 && hit.distance == 2.5f && hit.normal[2] == 1);
    ray.ignore = "door";
    OK(cuework_raycast(world, ray, &hit));
    assert(hit.object == NULL);

    OK(cuework_interact(world, "door", NULL));
    OK(cuework_execute(world, "dor", "Open", NULL));
    OK(cuework_key(world, 3, "Space", true));
    OK(cuework_mouse_button(world, 3, "left", true));
    OK(cuework_mouse_move(world, 3, 4, 5));
    OK(cuework_scroll(world, 3, 1));
    OK(cuework_pad_connected(world, 3, 1, true));
    OK(cuework_pad_button(world, 3, 1, "a", true));
    OK(cuework_pad_axis(world, 3, 1, "leftx", 1));
    OK(cuework_step(world));
    OK(cuework_typed_events(world, &events, &count));
    int seen = 0;
    for (const CueworkTypedEvent *event = events; event < events + count; event++) {
        if (event->event_type == CUEWORK_EVENT_ACTION_STARTED) seen += !strcmp(event->object, "door") && !strcmp(event->name, "Open");
        if (event->event_type == CUEWORK_EVENT_COMMAND_FAILED) seen += strstr(event->text, "`dor`") ? 10 : 1000;
        if (event->event_type == CUEWORK_EVENT_INPUT_PRESSED) seen += 100 * (event->player == 3 && !strcmp(event->name, "Jump"));
    }
    assert(seen == 111);
    OK(cuework_read(world, "{\"cmd\": \"query\", \"system\": \"input\", \"player\": 3}", &json));
    assert(strstr(json, "Space") && strstr(json, "[\"left\"]") && strstr(json, "\"leftx\":1"));
    OK(cuework_frame(world, 1, viewport, &frame));
    assert(frame.info.flags == 0 && frame.parts_count == 0 && frame.placements_count == 1);

    viewport.overlays = 1 << 30;
    REFUSED(cuework_frame(world, 1, viewport, &frame), CUEWORK_INVALID, "no overlay");
    REFUSED(cuework_frame(world, 1, (CueworkViewport){.player = 0}, &frame), CUEWORK_INVALID, "0 by 0");
    REFUSED(cuework_raycast(world, (CueworkRay){.max_distance = 1}, &hit), CUEWORK_INVALID, "direction");
    REFUSED(cuework_key(world, 0, NULL, true), CUEWORK_NULL, "`key`");
    REFUSED(cuework_connection(world, &connection), CUEWORK_INVALID, "no server");
    REFUSED(cuework_messages(world, &json), CUEWORK_INVALID, "no server");
    REFUSED(cuework_renew_token(world, "a", &number), CUEWORK_INVALID, "no server");
    OK(cuework_destroy(world));
    REFUSED(cuework_connect("no address", (CueworkConnectOptions){.player = 0}, &world), CUEWORK_NETWORK, "no address");
    REFUSED(cuework_connect("a/b", (CueworkConnectOptions){.player = 256}, &world), CUEWORK_INVALID, "no player 256");
    OK(cuework_scene_destroy(scene));
}

int main(int argc, char **argv) {
    assert(argc == 3 && strchr(cuework_version(), '.') && *cuework_last_error() == 0);
    static Store store;
    store.folder = argv[1];
    CueworkReader reader = {&store, read_file, release};
    CueworkScene scene;
    CueworkSimulation world, next;
    REFUSED(cuework_scene_read("gone.toml", reader, &scene), CUEWORK_BAD_SCENE, "no such file");
    OK(cuework_scene_read("scene.toml", reader, &scene));
    OK(cuework_create(scene, 2, &world));

    typed();
    show(world);
    history(world, argv[2]);
    OK(cuework_destroy(world));
    OK(cuework_create(scene, 1, &next));
    REFUSED(cuework_destroy(world), CUEWORK_STALE_ID, "destroyed");
    REFUSED(cuework_submit(world, "{\"cmd\": \"stop_all_sounds\"}"), CUEWORK_STALE_ID, "destroyed");

    store.meddle_with = next;
    OK(cuework_submit(next, "{\"cmd\": \"reload_scene\"}"));
    OK(cuework_step(next));
    assert(count_events(next, "scene_reloaded") == 1);
    misuse(next, scene);
    OK(cuework_scene_destroy(scene));
    assert(store.releases == 1);
    OK(cuework_destroy(next));
    assert(store.releases == 2);
    puts("the C interface passes");
    return 0;
}
