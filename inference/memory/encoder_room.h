#pragma once

#include "inference/memory/sweep_layout.h"

namespace dray {

// Where a vision encoder goes. It is settled first, and the language model is planned in what is left.
class EncoderRoom {
public:
    // Takes the first GPU of whose budget it needs at most `gpuShare`, or else the processor.
    EncoderRoom(const SweepLayout& encoder, Devices& devices, const PlanSettings& settings, double gpuShare);

    int device() const { return device_; }
    bool fits() const { return fits_; }
    void addTo(Plan& plan, const Devices& devices) const;

private:
    int device_;
    Usage usage_;
    uint64_t overhead_ = 0;  // in RAM, for a GPU
    uint64_t ramBudget_;     // before it took its part
    bool fits_;
};

}  // namespace dray
