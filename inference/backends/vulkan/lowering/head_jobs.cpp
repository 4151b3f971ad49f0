#include "inference/backends/vulkan/lowering/head_jobs.h"

#include <algorithm>

#include "inference/backends/vulkan/lowering/head_norms.h"

namespace dray::vulkan::lowering {
namespace {

constexpr size_t kMostJobs = 3;
constexpr int kBlockValues = 32;  // of a quantised cache

// Null for any other operation, and for a norm that a job cannot do.
const op::Norm* foldableNormOf(const Node& node) {
    constexpr int kWidestHead = 1024;  // each of a head's workgroups reads all of it
    const auto* norm = std::get_if<op::Norm>(&node.operation);
    const bool foldable =
        norm != nullptr && !norm->centres && !norm->bias && node.output.width / norm->heads <= kWidestHead;
    return foldable ? norm : nullptr;
}

}  // namespace

// A norm, a rotation or a concatenation that only a cache reads is done on the way there.
bool HeadJobs::goesStraightToCache(const Node& node) const {
    const auto* rope = std::get_if<op::Rope>(&node.operation);
    const op::Norm* norm = foldableNormOf(node);
    const bool joins = std::holds_alternative<op::Concat>(node.operation) && node.inputs[0].width % kBlockValues == 0;
    const Node* reader = rope != nullptr || norm != nullptr || joins ? context_.soleReaderOf(node) : nullptr;
    if (reader == nullptr) return false;
    const int heads = rope != nullptr ? rope->heads : norm != nullptr ? norm->heads : 1;
    if (const auto* write = std::get_if<op::CacheWrite>(&reader->operation)) {
        return context_.cacheLayoutOf(write->cache).heads == heads;
    }
    return heads == 1 && std::holds_alternative<op::Concat>(reader->operation) && goesStraightToCache(*reader);
}

bool HeadJobs::isNormBeforeRotation(const Node& node) const {
    const op::Norm* norm = foldableNormOf(node);
    const Node* reader = norm != nullptr ? context_.soleReaderOf(node) : nullptr;
    const auto* rope = reader != nullptr ? std::get_if<op::Rope>(&reader->operation) : nullptr;
    return rope != nullptr && rope->heads == norm->heads && reader->inputs[0] == node.output;
}

HeadJobs::Job HeadJobs::jobFor(Value value, int heads, const Window& window) {
    if (context_.isReady(value)) {
        const int width = value.width / heads;
        return {context_.find(value, Form::Floats, window), heads, width, width, width};
    }
    const Node& maker = *context_.makerOf(value);
    Job job = jobFor(maker.inputs[0], heads, window);
    if (const auto* rope = std::get_if<op::Rope>(&maker.operation)) {
        job.angles = context_.inputOf(maker, 1);
        job.rope = *rope;
    } else {
        job.norm = std::get<op::Norm>(maker.operation);
    }
    context_.finish(maker);
    return job;
}

void HeadJobs::write(Value value, CacheId cache, int firstColumn, const Window& window) {
    const CacheLayout layout = context_.cacheLayoutOf(cache);
    const Node* maker = context_.isReady(value) ? nullptr : context_.makerOf(value);
    if (maker != nullptr && std::holds_alternative<op::Concat>(maker->operation)) {
        context_.finish(*maker);
        write(maker->inputs[0], cache, firstColumn, window);
        return write(maker->inputs[1], cache, firstColumn + maker->inputs[0].width, window);
    }
    Job job = jobFor(value, layout.heads, window);
    job.ringPages = layout.ringPages;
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
    if (goesStraightToCache(node) || isNormBeforeRotation(node)) return true;
    const Window window = context_.windowOf(node);
    if (const auto* cacheWrite = std::get_if<op::CacheWrite>(&node.operation)) {
        write(node.inputs[0], cacheWrite->cache, 0, window);
    } else if (const auto* rope = std::get_if<op::Rope>(&node.operation)) {
        Job job = jobFor(node.output, rope->heads, window);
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
        const int lanes = job.norm ? lanesToSum(job.width) : 1;
        call.constants(job.heads, job.width, job.sourceWidth, 4 * job.sourceHeadStride, job.source.stride,
                       job.angles.rowBytes / 8, job.rope.offset, job.rope.pairing == Pairing::Adjacent,
                       job.angles.stride, job.kind, job.target.stride, lanes, job.norm ? job.norm->epsilon : 0.0F)
            .reads(job.source)
            .given(job.norm ? context_.vectorOf(job.norm->weight) : 0)
            .reads(job.angles)
            .writes(job.target)
            .numbers(job.ringPages);
        groups += rows * divideUp(job.heads * roundUp(job.width, lanes), kHeadThreads);
    }
    context_.add(call.given(context_.sent(kSlotOffset))
                     .numbers(firstRow_)
                     .launch(groups, costOfBytes(groups * kHeadThreads * 8)));
    jobs_.clear();
    awaited_.clear();
}

}  // namespace dray::vulkan::lowering
