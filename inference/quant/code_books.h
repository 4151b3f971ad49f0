#pragma once

#include <cstdint>

// The constant tables of the formats whose codes are looked up.
namespace dray {

// An entry lists a level for each of eight weights: the first four in its bytes' low nibbles, the others in
// the high ones. The IQ3 books have four weights to an entry.
extern const uint32_t kIq1Book[2048];  // levels 0 to 2 stand for -1, 0 and 1
extern const uint32_t kIq2XxsBook[256];
extern const uint32_t kIq2XsBook[512];
extern const uint32_t kIq2SBook[1024];
extern const uint32_t kIq3XxsBook[256];
extern const uint32_t kIq3SBook[512];

// kIq1Book with IQ1_M's shift, whose sign is the index's twelfth bit: a level is 4 times its own, plus 1 if raised.
struct ShiftedBook {
    uint32_t entries[4096];
};
extern const ShiftedBook kIq1ShiftedBook;

consteval ShiftedBook shifted(const uint32_t (&book)[2048]) {
    ShiftedBook result = {};
    for (int i = 0; i < 4096; ++i) result.entries[i] = book[i % 2048] << 2 | (i < 2048 ? 0x11111111 : 0);
    return result;
}

// What each level or code stands for.
constexpr int8_t kIq2Levels[8] = {8, 25, 43};
constexpr int8_t kIq3XxsLevels[8] = {4, 12, 20, 28, 36, 44, 52, 62};
constexpr int8_t kIq3SLevels[8] = {1, 3, 5, 7, 9, 11, 13, 15};
constexpr int8_t kIq4Values[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
constexpr int8_t kFp4TwiceValues[16] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

}  // namespace dray
