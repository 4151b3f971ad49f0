#include "inference/backends/host/host_backend.h"

#include <cstring>

namespace dray {
namespace {

struct HostProgram final : Program {
    HostProgram(const Segment& nodes, const Bindings& memory) : segment(nodes), bindings(memory) {}

    Segment segment;
    const Bindings& bindings;
};

}  // namespace

void HostBuffer::write(uint64_t offset, std::span<const std::byte> bytes) {
    std::memcpy(pages_.data() + offset, bytes.data(), bytes.size());
}

void HostBuffer::read(uint64_t offset, std::span<std::byte> bytes) const {
    std::memcpy(bytes.data(), pages_.data() + offset, bytes.size());
}

std::vector<HostExpert> Step::experts(const op::Experts& experts) const {
    std::vector<HostExpert> all(expertCountOf(*segment_.graph, experts));
    if (segment_.leased) {
        for (const LeasedExpert& leased : batch_.experts) {
            all[leased.expert] = {addressOf(leased.gate), addressOf(leased.up), addressOf(leased.down)};
        }
        return all;
    }
    const auto place = [&](const ScaledMatrix& matrices, const std::byte* HostExpert::* member) {
        const uint64_t each = HostBuffer::sizeOf(*bindings_.weights[matrices.weight]) / all.size();
        for (size_t expert = 0; expert < all.size(); ++expert)
            all[expert].*member = matrix(matrices.weight) + expert * each;
    };
    place(experts.gate, &HostExpert::gate);
    place(experts.up, &HostExpert::up);
    place(experts.down, &HostExpert::down);
    return all;
}

uint64_t HostBackend::bytesFor(const GraphWeight& weight) const {
    if (weight.role != GraphWeight::Role::Vector) return matrixBytes(weight);
    return weight.weight.rows() * weight.weight.columns() * sizeof(float);
}

std::unique_ptr<Buffer> HostBackend::allocate(uint64_t bytes) { return std::make_unique<HostBuffer>(bytes); }

std::unique_ptr<Buffer> HostBackend::upload(const GraphWeight& weight, const UploadProgress& progress) {
    auto buffer = allocate(bytesFor(weight));
    if (weight.role != GraphWeight::Role::Vector) {
        uploadMatrix(weight, HostBuffer::dataOf(*buffer), progress);
    } else {
        const std::vector<float> values = weight.weight.readFloats();
        buffer->write(0, std::as_bytes(std::span(values)));
        progress(weight.weight.bytes());
    }
    return buffer;
}

std::vector<std::unique_ptr<Program>> HostBackend::compile(std::span<const Segment> segments, const Bindings& bindings,
                                                           std::span<const CacheLayout> /*caches*/) {
    std::vector<std::unique_ptr<Program>> programs;
    for (const Segment& segment : segments) {
        if (const uint64_t bytes = workspaceFor(segment); bytes > workspace_.size()) workspace_ = Pages(bytes);
        programs.push_back(std::make_unique<HostProgram>(segment, bindings));
    }
    return programs;
}

void HostBackend::enqueue(const Program& program, const Batch& batch) {
    const auto& compiled = static_cast<const HostProgram&>(program);
    run(compiled.segment, compiled.bindings, batch);
}

void HostBackend::enqueueWrite(Place target, std::span<const std::byte> bytes) {
    target.buffer->write(target.offset, bytes);
}

void HostBackend::enqueueCopy(Place source, Place target, uint64_t bytes) {
    enqueueWrite(target, {addressOf(source), bytes});
}

void HostBackend::enqueueRead(Place source, std::span<std::byte> bytes) { source.buffer->read(source.offset, bytes); }

}  // namespace dray
