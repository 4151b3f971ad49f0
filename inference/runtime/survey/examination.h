#pragma once

#include <functional>

#include "inference/backends/backends.h"
#include "inference/runtime/survey/cases.h"
#include "inference/runtime/survey/store.h"

namespace dray::survey {

// Finds the fastest variant of each GPU's kernels that gives the right results.
class Examination {
public:
    // It reports progress through `gpus` of them.
    Examination(Depth depth, const Store& store, int threads, int gpus, const Control& control);

    // A quick one ends with the first variant that passes. The outcome is stored, unless memory was short.
    DeviceCheck examine(const FoundGpu& found);

private:
    struct Candidate {
        std::string variant;
        Rates rates;
    };

    std::vector<Candidate> fastestFirst();
    bool passes(const std::string& variant);
    // Runs `work` under a mark in the store, and notes it if the device fails.
    bool attempt(const std::string& variant, const std::string& subject, const std::function<void()>& work);
    void conclude(const Candidate* chosen);
    void advance();

    Depth depth_;
    const Store& store_;
    int threads_;
    const Control& control_;
    std::vector<Case> cases_;
    Progress progress_;

    // Of the GPU in hand.
    const FoundGpu* found_ = nullptr;
    Record record_;
    std::vector<KernelCheck> checks_;
    int64_t lastStep_ = 0;
};

Gpu withRecord(Gpu gpu, const Record& record);

}  // namespace dray::survey
