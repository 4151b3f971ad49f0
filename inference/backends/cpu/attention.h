#pragma once

#include "inference/backends/cpu/workers.h"

namespace dray::cpu {

// Some of a step's rows, with their heads side by side in `queries` and `out`. A value is the first part of a row
// of `values`, which may be the cache of keys.
struct AttentionRows {
    const Step& step;
    int firstRow;
    int rows;
    int heads;
    Scoring scoring;
    Rows queries;
    Rows out;
    HostCache keys;
    HostCache values;
    const float* sinks = nullptr;
};

// For AttentionTask::scratch: a row for each thread.
Rows takeAttentionScratch(Carver& carver, int keyWidth, int valueWidth, int threads);

struct AttentionSpace {
    AttentionSpace(Carver& carver, int keyWidth, int valueWidth, int threads);

    Rows scratch;
    Rows parts;  // a row for each query of each part: its result, then its logTotal
};

void attend(const Workers& workers, const AttentionSpace& space, const AttentionRows& attention);

// For AttentionTask::stopped.
inline bool isStopped(const void* stop) { return static_cast<const std::stop_token*>(stop)->stop_requested(); }

Query queryOf(const Step& step, int row, const Scoring& scoring, const float* values, float* out);

// Folds attention over further slots into a query's result so far.
void mergeInto(const Kernels& kernels, Query& sum, const float* part, float partLogTotal, int width);

}  // namespace dray::cpu
