// Opens a door, rides a lift and reads the poses. Give it the level and a path for the log.

#include <array>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <string_view>

#include "cuework.h"

namespace {

// Millimetres, so that every language works out the same places.
constexpr long stride = 50, door = 1000, lift = 5000;

void check(CueworkStatus status) {
    if (status != CUEWORK_OK) throw std::runtime_error(cuework_last_error());
}

// Owns a simulation, and turns errors into exceptions and lists into spans.
class World {
public:
    explicit World(const char *level) { check(cuework_open(level, 0, &id)); }
    World(const World &) = delete;
    World &operator=(const World &) = delete;
    ~World() { cuework_destroy(id); }
    operator CueworkSimulation() const { return id; }

    std::span<const CueworkEvent> events() {
        const CueworkEvent *first;
        size_t count;
        check(cuework_events(id, &first, &count));
        return {first, count};
    }

    std::span<const CueworkPose> poses(float alpha) {
        const CueworkPose *first;
        size_t count;
        check(cuework_poses(id, alpha, &first, &count));
        return {first, count};
    }

private:
    CueworkSimulation id{};
};

void play(const char *level, const char *log) {
    World world(level);
    uint32_t hero;
    check(cuework_record(world, log));
    check(cuework_node_id(world, "hero", "Root", &hero));
    long x = 0, y = 0, goal = door;
    bool has_risen = false;
    CueworkPose drawn{};

    for (int tick = 0; !has_risen && tick < 600; tick++) {
        if (x < goal) {
            x += stride;
            if (x == door) check(cuework_submit(world, R"({"cmd": "interact", "object": "door", "instigator": "hero"})"));
        }
        const std::array position{float(x) / 1000, float(y) / 1000, 0.0f};
        check(cuework_move_to(world, "hero", position.data(), nullptr));
        check(cuework_step(world));

        for (const CueworkEvent &event : world.events()) {
            if (std::string_view(event.kind) == "action_completed") {
                goal = lift;
                has_risen = std::string_view(event.object) == "lift";
            }
        }
        std::array<float, 3> ground;
        check(cuework_ground_delta(world, "hero", ground.data()));
        y += std::lround(ground[1] * 1000);
        for (const CueworkPose &pose : world.poses(1)) {
            if (pose.id == hero) drawn = pose;
        }
    }
    uint64_t hash;
    check(cuework_stop_recording(world));
    check(cuework_hash(world, &hash));
    std::printf("hero at %.2f %.2f, hash %016" PRIx64 "\n", drawn.position[0], drawn.position[1], hash);
}

}  // namespace

int main(int argc, char **argv) try {
    if (argc != 3) throw std::runtime_error("give LEVEL and LOG");
    play(argv[1], argv[2]);
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
