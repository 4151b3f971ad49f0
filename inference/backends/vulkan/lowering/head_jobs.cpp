#include "inference/backends/vulkan/lowering/head_jobs.h"

#include <algorithm>

namespace dray::vulkan::lowering {
namespace {

constexpr size_t kMostJobs = 3;
constexpr int kThreads = 128;
constexpr int kBlockValues = 32;  // of a quantised cache

}  // namespace

// A rotation or a concatenation that only a cache reads is done on the way there.
bool HeadJobs::goesStraightToCache(const Node& node) const {
    const auto* rope = std::get_if<op::Rope>(&node.operation);
    const bool joins = std::holds_alternative<op::Concat>(node.operation) && node.inputs[0].width % kBlockValues == 0;
    const Node* reader = rope != nullptr || joins ? context_.soleReaderOf(node) : nullptr;
    if (reader == nullptr) return false;
    const int heads = rope != nullptr ? rope->heads : 1;
    if (const auto* write = std::get_if<op::CacheWrite>(&reader->operation)) {
        return context_.cacheLayoutOf(write->cache).heads == heads;
    }
    return heads == 1 && std::holds_alternative<op::Concat>(reader->operation) && goesStraightToCache(*reader);
}

HeadJobs::Job HeadJobs::jobFor(Value value, int heads, const Window& window) const {
    const int width = value.width / heads;
    return {context_.find(value, Form::Floats, window), heads, width, width, width};
}

HeadJobs::Job HeadJobs::rotation(const Node& node) const {
    const auto& rope = std::get<op::Rope>(node.operation);
    Job job = jobFor(node.inputs[0], rope.heads, context_.windowOf(node));
    job.angles = context_.find(node.inputs[1], Form::Floats, context_.windowOf(node));
    job.rope = rope;
    return job;
}

void HeadJobs::write(Value value, CacheId cache, int firstColumn, const Window& window) {
    const CacheLayout layout = context_.cacheLayoutOf(cache);
    const Node* maker = context_.isReady(value) ? nullptr : context_.makerOf(value);
    if (maker != nullptr) context_.finish(*maker);
    if (maker != nullptr && std::holds_alternative<op::Concat>(maker->operation)) {
        write(maker->inputs[0], cache, firstColumn, window);
        return write(maker->inputs[1], cache, firstColumn + maker->inputs[0].width, window);
    }
    Job job = maker != nullptr ? rotation(*maker) : jobFor(value, layout.heads, window);
    job.kind = layout.format == Format::F16 ? Job::Kind::HalfCache : Job::Kind::ByteCache;
    job.target = context_.cacheOf(cache);
    job.target.address += bytesOf(layout.format, firstColumn);
    job.target.rowBytes -= std::min(job.target.rowBytes, bytesOf(layout.format, firstColumn));
    job.target.stride = layout.rowBytes;
    add(job, window.first);
}

bool HeadJobs::take(const Node& node) {
    const auto isAwaited = [&](Value input) { return std::ranges::count(awaited_, input.tensor) > 0; };
    if (std::ranges::any_of(node.inputs, isAwaited)) flush();
    if (goesStraightToCache(node)) return true;
    const Window window = context_.windowOf(node);
    if (const auto* cacheWrite = std::get_if<op::CacheWrite>(&node.operation)) {
        write(node.inputs[0], cacheWrite->cache, 0, window);
    } else if (std::holds_alternative<op::Rope>(node.operation)) {
        Job job = rotation(node);
        job.target = context_.outputOf(node)[Form::Floats];
        add(job, window.first);
        awaited_.push_back(node.output.tensor);
    } else {
        return false;
    }
    context_.finish(node);
    return true;
}

void HeadJobs::pad(const Rows& source, int heads, int headStride, int width, int paddedWidth, const Rows& target) {
    add({.source = source,
         .heads = heads,
         .width = paddedWidth,
         .sourceWidth = width,
         .sourceHeadStride = headStride,
         .target = target},
        0);
}

void HeadJobs::add(Job job, int firstRow) {
    if (firstRow != firstRow_ || jobs_.size() == kMostJobs) flush();
    firstRow_ = firstRow;
    jobs_.push_back(std::move(job));
}

void HeadJobs::flush() {
    if (jobs_.empty()) return;
    const int64_t rows = jobs_[0].source.count;
    jobs_.resize(kMostJobs);
    Call call("place_heads");
    int64_t groups = 0;
    for (const Job& job : jobs_) {
        call.constants(job.heads, job.width, job.sourceWidth, 4 * job.sourceHeadStride, job.source.stride,
                       job.angles.rowBytes / 8, job.rope.offset, job.rope.pairing == Pairing::Adjacent,
                       job.angles.stride, job.kind, job.target.stride)
            .reads(job.source)
            .reads(job.angles)
            .writes(job.target);
        groups += rows * divideUp(int64_t{job.heads} * job.width, kThreads);
    }
    context_.add(
        call.given(context_.sent(kSlotOffset)).numbers(firstRow_).launch(groups, costOfBytes(groups * kThreads * 8)));
    jobs_.clear();
    awaited_.clear();
}

}  // namespace dray::vulkan::lowering
