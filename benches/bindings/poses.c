// C's side of the benchmark in mod.rs.

#include <stdio.h>
#include <time.h>

#include "cuework.h"

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    CueworkSimulation world;
    if (argc != 2 || cuework_open(argv[1], 1, &world)) return 1;
    while (getchar() != EOF) {
        const CueworkEvent *events;
        const CueworkPose *poses;
        size_t count;
        if (cuework_step(world) || cuework_events(world, &events, &count)) return 1;

        double began = now();
        if (cuework_poses(world, 1, &poses, &count)) return 1;
        float sum = 0;
        for (size_t index = 0; index < count; index++) sum += poses[index].position[1];
        volatile float kept = sum;
        printf("%.9f %zu %f\n", now() - began, count, kept);
        fflush(stdout);
    }
    return cuework_destroy(world);
}
