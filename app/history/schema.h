#pragma once

#include "app/history/database.h"

namespace dray::app {

// The statements that take the tables from one version to the next.
using Migration = const char*;

// Makes the tables in a new file. An older one is copied to FILE.version-N, and then given all of the migrations that
// it lacks, or none; the first is from version 1. A newer, damaged or foreign file throws Error before anything is
// written to it.
void prepareSchema(Database& database, std::span<const Migration> migrations = {});

}  // namespace dray::app
