// Opens a door, rides a lift and reads the poses. Give it the level and a path for the log.

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuework.h"

// Millimetres, so that every language works out the same places.
enum { STRIDE = 50, DOOR = 1000, LIFT = 5000 };

static void check(CueworkStatus status) {
    if (status != CUEWORK_OK) {
        fprintf(stderr, "%s\n", cuework_last_error());
        exit(1);
    }
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("give LEVEL and LOG\n", stderr);
        return 2;
    }
    CueworkSimulation world;
    uint32_t hero;
    check(cuework_open(argv[1], 0, &world));
    check(cuework_record(world, argv[2]));
    check(cuework_node_id(world, "hero", "Root", &hero));
    long x = 0, y = 0, goal = DOOR;
    bool has_risen = false;
    CueworkPose drawn = {0};

    for (int tick = 0; !has_risen && tick < 600; tick++) {
        if (x < goal) {
            x += STRIDE;
            if (x == DOOR) {
                check(cuework_submit(world, "{\"cmd\": \"interact\", \"object\": \"door\", \"instigator\": \"hero\"}"));
            }
        }
        check(cuework_move_to(world, "hero", (float[]){(float)x / 1000, (float)y / 1000, 0}, NULL));
        check(cuework_step(world));

        const CueworkEvent *events;
        size_t count;
        check(cuework_events(world, &events, &count));
        for (size_t index = 0; index < count; index++) {
            if (strcmp(events[index].kind, "action_completed") == 0) {
                goal = LIFT;
                has_risen = strcmp(events[index].object, "lift") == 0;
            }
        }
        float ground[3];
        check(cuework_ground_delta(world, "hero", ground));
        y += lroundf(ground[1] * 1000);

        const CueworkPose *poses;
        check(cuework_poses(world, 1, &poses, &count));
        for (size_t index = 0; index < count; index++) {
            if (poses[index].id == hero) drawn = poses[index];
        }
    }
    uint64_t hash;
    check(cuework_hash(world, &hash));
    check(cuework_destroy(world));
    printf("hero at %.2f %.2f, hash %016" PRIx64 "\n", drawn.position[0], drawn.position[1], hash);
    return 0;
}
