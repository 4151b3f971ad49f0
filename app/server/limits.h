#pragma once

#include "inference/core/units.h"

// docs/server.md states these.
namespace dray::server {

constexpr uint64_t kMostBodyBytes = 64 * kMiB;
constexpr uint64_t kMostBytesOfAllBodies = 512 * kMiB;
constexpr int kMostNesting = 64;
constexpr int kMostMembers = 1024;  // of one object, since looking one up takes linear time
constexpr int kMostValues = 500'000;
constexpr int kMostRequests = 128;  // waiting or running
constexpr int kMostConnections = 512;
constexpr int kMostTools = 512;
constexpr int kMostAlternatives = 20;

}  // namespace dray::server
