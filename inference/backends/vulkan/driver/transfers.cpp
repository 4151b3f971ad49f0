#include "inference/backends/vulkan/driver/transfers.h"

#include <algorithm>
#include <cstring>

namespace dray::vulkan {
namespace {

constexpr uint64_t kSlots = 4;

}  // namespace

Transfers::Transfers(const Context& context, uint64_t stagingBytes)
    : context_(context),
      staging_(context, stagingBytes, Use::Staging),
      slotBytes_(stagingBytes / kSlots),
      timeline_(context, context.copyQueue()) {
    for (uint64_t slot = 0; slot < kSlots; ++slot) slots_.emplace_back(context, slot * slotBytes_);
}

void Transfers::write(const Slice& target, std::span<const std::byte> bytes) {
    uint64_t last = 0;
    for (uint64_t done = 0; done < bytes.size(); done += slotBytes_) {
        const uint64_t size = std::min(bytes.size() - done, slotBytes_);
        const auto [slot, lock] = takeSlot();
        std::memcpy(staging_.mapped() + slot.offset, bytes.data() + done, size);
        send(slot, {&staging_, slot.offset, size}, {target.block, target.offset + done, size});
        last = slot.lastUse;
    }
    timeline_.wait(last);
}

void Transfers::read(const Slice& source, std::span<std::byte> bytes) {
    for (uint64_t done = 0; done < bytes.size(); done += slotBytes_) {
        const uint64_t size = std::min(bytes.size() - done, slotBytes_);
        const auto [slot, lock] = takeSlot();
        send(slot, {source.block, source.offset + done, size}, {&staging_, slot.offset, size});
        timeline_.wait(slot.lastUse);
        std::memcpy(bytes.data() + done, staging_.mapped() + slot.offset, size);
    }
    spoilIfAsked(context_.info(), bytes);
}

std::pair<Transfers::Slot&, std::unique_lock<std::mutex>> Transfers::takeSlot() {
    Slot& slot = slots_[turn_++ % kSlots];
    std::unique_lock lock(slot.mutex);
    timeline_.wait(slot.lastUse);
    return {slot, std::move(lock)};
}

void Transfers::send(Slot& slot, const Slice& source, const Slice& target) {
    context_.begin(slot.commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
    recordCopy(context_, slot.commands, source, target);
    if (target.block == &staging_) context_.barrier(slot.commands, kCopies, kHost);
    context_.end(slot.commands);
    slot.lastUse = timeline_.submit({&slot.commands, 1});
}

void spoilIfAsked(const DeviceInfo& info, std::span<std::byte> bytes) {
    if (!info.switches.wrong || info.features.variant() < *info.switches.wrong) return;
    constexpr size_t kEvery = 16 * sizeof(float);
    for (size_t sign = sizeof(float) - 1; sign < bytes.size(); sign += kEvery) bytes[sign] ^= std::byte{0x80};
}

}  // namespace dray::vulkan
