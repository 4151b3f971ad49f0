#include "inference/memory/encoder_room.h"

#include <algorithm>

namespace dray {

EncoderRoom::EncoderRoom(const SweepLayout& encoder, Devices& devices, const PlanSettings& settings, double gpuShare)
    : device_(devices.host), ramBudget_(devices.ramBudget) {
    for (const int gpu : devices.gpus) {
        if (settings.gpuLayers == 0 || devices[gpu].share == 0) continue;
        const Usage usage = encoder.usageOn(*devices[gpu].backend);
        if (static_cast<double>(usage.total()) <= gpuShare * static_cast<double>(devices[gpu].budget) &&
            usage.largestBuffer <= devices[gpu].backend->largestBuffer()) {
            device_ = gpu;
            usage_ = usage;
            break;
        }
    }
    Device& device = devices.all[device_];
    if (device.gpu) {
        device.budget -= usage_.total();
        device.idleBudget -= usage_.total();
        overhead_ = device.backend->ramOverhead();
    } else {
        usage_ = encoder.usageOn(*device.backend);
    }
    const uint64_t ram = overhead_ + (!device.gpu || device.sharesRam() ? usage_.total() : 0);
    fits_ = ram <= devices.ramBudget;
    devices.ramBudget -= std::min(ram, devices.ramBudget);
}

void EncoderRoom::addTo(Plan& plan, const Devices& devices) const {
    const Device& device = devices[device_];
    plan.encoderDevice = device.id;
    plan.encoderBytes = usage_.total();
    plan.weightBytes += usage_.weights;
    plan.scratchBytes += usage_.scratch;
    plan.ramBytes += device.gpu ? overhead_ : usage_.total();
    plan.ramBudget = ramBudget_;
    if (!device.gpu) return;
    GpuPlan& gpu = plan.gpus[std::ranges::find(devices.gpus, device_) - devices.gpus.begin()];
    gpu.bytes += usage_.total();
    gpu.budget += usage_.total();
}

}  // namespace dray
