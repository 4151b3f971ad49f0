#include "inference/backends/vulkan/device.h"

#include "inference/backends/vulkan/driver/allocator.h"
#include "inference/backends/vulkan/driver/pipelines.h"
#include "inference/backends/vulkan/driver/transfers.h"

namespace dray::vulkan {
namespace {

bool opensAlike(const DeviceInfo& one, const DeviceInfo& other) {
    return one.physical == other.physical && one.gpu.uuid == other.gpu.uuid && one.features == other.features &&
           one.subgroupSize == other.subgroupSize && one.largestBuffer == other.largestBuffer &&
           one.switches == other.switches;
}

}  // namespace

std::shared_ptr<Device> Device::open(const DeviceInfo& info) {
    static std::mutex mutex;
    static std::vector<std::weak_ptr<Device>> opened;
    const std::scoped_lock lock(mutex);
    std::erase_if(opened, [](const auto& device) { return device.expired(); });
    for (const auto& known : opened) {
        auto device = known.lock();
        if (device && !device->context_->lost() && opensAlike(device->context_->info(), info)) return device;
    }
    auto device = std::make_shared<Device>(info);
    opened.push_back(device);
    return device;
}

Device::Device(const DeviceInfo& info)
    : context_(std::make_unique<Context>(info)),
      allocator_(std::make_unique<Allocator>(*context_)),
      pipelines_(std::make_unique<Pipelines>(*context_)) {}

Device::~Device() { context_->drain(); }

std::unique_ptr<DeviceBuffer> Device::allocate(uint64_t bytes) {
    return std::make_unique<DeviceBuffer>(shared_from_this(), bytes);
}

void Device::prepare(std::span<const Kernel> kernels) { pipelines_->prepare(kernels); }

Transfers& Device::transfers() {
    const std::scoped_lock lock(transfersMutex_);
    if (!transfers_) transfers_ = std::make_unique<Transfers>(*context_, kTransferBytes);
    return *transfers_;
}

uint64_t Slice::address() const { return block->address() + offset; }

DeviceBuffer::DeviceBuffer(std::shared_ptr<Device> device, uint64_t bytes)
    : device_(std::move(device)), whole_(device_->allocator_->take(bytes)) {}

DeviceBuffer::~DeviceBuffer() { device_->allocator_->giveBack(whole_); }

Slice DeviceBuffer::slice(uint64_t offset, uint64_t bytes) const {
    if (offset > whole_.bytes || bytes > whole_.bytes - offset) {
        fail(Fault::BadRequest, "A copy of {} bytes at {} overruns a GPU buffer of {}. Please report this.", bytes,
             offset, whole_.bytes);
    }
    return {whole_.block, whole_.offset + offset, bytes};
}

void DeviceBuffer::write(uint64_t offset, std::span<const std::byte> bytes) {
    device_->transfers().write(slice(offset, bytes.size()), bytes);
}

void DeviceBuffer::read(uint64_t offset, std::span<std::byte> bytes) const {
    device_->transfers().read(slice(offset, bytes.size()), bytes);
}

}  // namespace dray::vulkan
