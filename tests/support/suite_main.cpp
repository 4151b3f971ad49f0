#include <cstdio>
#include <cstring>

// The build lists the suite's tests in suite.inc. Each has a `main` in its own namespace.
#define DRAY_MEMBER(name)      \
    namespace name##_test {    \
        int main(int, char**); \
    }
#include "suite.inc"
#undef DRAY_MEMBER

namespace {

struct Member {
    const char* name;
    int (*run)(int, char**);
};

constexpr Member kMembers[] = {
#define DRAY_MEMBER(name) {#name, name##_test::main},
#include "suite.inc"
};

}  // namespace

int main(int count, char** words) {
    for (const Member& member : kMembers) {
        if (count < 2 || std::strcmp(words[1], member.name) != 0) continue;
        words[1] = words[0];
        return member.run(count - 1, words + 1);
    }
    std::fprintf(stderr, "Usage: %s TEST [FUNCTION...]\nThe tests:", words[0]);
    for (const Member& member : kMembers) std::fprintf(stderr, " %s", member.name);
    std::fputs("\n", stderr);
    return 2;
}
