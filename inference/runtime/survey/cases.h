#pragma once

#include <string>
#include <vector>

#include "inference/runtime/survey.h"
#include "inference/runtime/survey/trial.h"

namespace dray::survey {

enum class Depth { Quick, EveryType };

// One kind of kernel, to be compared with the reference backend.
class Case {
public:
    // `share` is the error allowed, as a share of the largest value in a row.
    Case(std::string subject, Trial trial, double share)
        : subject_(std::move(subject)), trial_(std::move(trial)), share_(share) {}

    const std::string& subject() const { return subject_; }
    const Trial& trial() const { return trial_; }
    // With many tokens at once, then a few, then one at a time. It leaves KernelCheck::kernels empty.
    std::vector<KernelCheck> check(std::unique_ptr<Backend> backend, int threads, const std::stop_token& stop);

private:
    std::string subject_;
    Trial trial_;
    double share_;
    std::vector<std::vector<float>> expected_;
};

std::vector<Case> casesFor(Depth depth);

}  // namespace dray::survey
