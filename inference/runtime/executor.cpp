#include "inference/runtime/executor.h"

#include <algorithm>
#include <utility>

namespace dray {
namespace {

// So few tokens pass through a whole model in a moment, and are queued in one go.
constexpr int kUnpacedRows = 8;

Value wholeOf(const Graph& graph, int tensor) { return {tensor, 0, graph.tensors()[tensor].width}; }

int firstRowOf(const Graph& graph, int tensor, const Batch& batch) {
    return batch.firstRowOf(graph.nodes()[graph.tensors()[tensor].maker]);
}

template <typename Work>
auto blaming(int device, const Work& work) {
    try {
        return work();
    } catch (const Error& error) {
        if (error.fault() != Fault::OutOfMemory) throw;
        throw Shortage(error, device);
    }
}

}  // namespace

// What may be refused comes before what takes long.
Executor::Executor(Graph graph, Placement placement, Backends backends, const Control& control,
                   const DiskTier::Gauge& gauge)
    : placement_(std::move(placement)), schedule_(std::move(graph), placement_) {
    reserve(std::move(backends));
    uploadWeights(control);
    compile();
    for (auto& [device, lender] : lenders_) blaming(device, [&] { lender.fillSlots(control); });
    if (placement_.usesDisk()) disk_.emplace(schedule_.graph(), placement_, lanes_[placement_.host], gauge);
}

void Executor::reserve(Backends backends) {
    for (int device = 0; device < std::ssize(backends); ++device) {
        blaming(device, [&] {
            lanes_.emplace_back(std::move(backends[device]), graph(), schedule_.segmentsOn(device), placement_.span);
        });
    }
    blaming(placement_.host, [&] {
        for (const uint64_t bytes : schedule_.parcelBytes()) parcels_.push_back({Pages(bytes)});
        logits_ = Pages(ArenaLayout::kHeadRows * lanes_[0].rowBytesOf(graph().logits()));
    });
    reserved_ = newState();
    for (const Task& task : schedule_.tasks()) {
        if (!task.segment.leased || task.device == placement_.host) continue;
        blaming(task.device, [&] {
            lenders_.try_emplace(task.device, graph(), placement_, task.device, lanes_[task.device],
                                 lanes_[placement_.host], expertUse_);
        });
    }
}

void Executor::uploadWeights(const Control& control) {
    std::vector<std::pair<int, WeightId>> uploads;
    Progress progress{Progress::Phase::Loading};
    for (int device = 0; device < std::ssize(lanes_); ++device) {
        for (const WeightId id : schedule_.weightsOn(device)) {
            uploads.emplace_back(device, id);
            progress.total += graph().weights()[id].weight.bytes();
        }
    }
    const auto onProgress = [&](int64_t bytes) {
        progress.done += bytes;
        control.report(progress);
        control.throwIfStopped();
    };
    std::ranges::sort(uploads, {},
                      [&](const auto& upload) { return std::pair(upload.first == placement_.host, upload); });
    for (const auto& [device, id] : uploads) {
        Lane& lane = lanes_[device];
        const GraphWeight& weight = graph().weights()[id];
        lane.bindings().weights[id] = blaming(device, [&] { return lane.backend().upload(weight, onProgress); });
    }
}

void Executor::compile() {
    std::vector<CacheLayout> caches;
    for (const Cache& cache : graph().caches()) caches.push_back(layoutOf(cache));
    programs_.resize(schedule_.tasks().size());
    for (int device = 0; device < std::ssize(lanes_); ++device) {
        const std::vector<Segment> segments = schedule_.segmentsOn(device);
        if (segments.empty()) continue;
        Lane& lane = lanes_[device];
        auto programs = blaming(device, [&] { return lane.backend().compile(segments, lane.bindings(), caches); });
        auto next = programs.begin();
        for (size_t task = 0; task < programs_.size(); ++task) {
            if (schedule_.tasks()[task].device == device) programs_[task] = std::move(*next++);
        }
    }
}

CacheLayout Executor::layoutOf(const Cache& cache) const {
    return dray::layoutOf(cache, placement_.cacheType, lanes_[placement_.deviceOfStage[cache.stage]].backend());
}

SequenceState Executor::newState() {
    if (reserved_) return *std::exchange(reserved_, std::nullopt);
    SequenceState state;
    for (const Cache& cache : graph().caches()) {
        const CacheLayout layout = layoutOf(cache);
        const int device = placement_.deviceOfStage[cache.stage];
        const uint64_t bytes = layout.bytesFor(placement_.context);
        state.caches.push_back({layout, blaming(device, [&] { return lanes_[device].backend().allocate(bytes); })});
    }
    return state;
}

void Executor::writeInputs(const Span& span) {
    const int rows = static_cast<int>(span.tokens.size());
    for (const PositionInput& input : graph().inputs()) {
        const int64_t stride = ArenaLayout::strideFor(input.value.width);
        inputRows_.resize(rows * stride);
        for (int row = 0; row < rows; ++row) {
            const int slot = span.firstSlot + row;
            input.fill(span.places.empty() ? TokenPlace{slot, slot, slot} : span.places[row],
                       std::span(inputRows_).subspan(row * stride, input.value.width));
        }
        for (Lane& lane : lanes_) {
            if (!lane.holds(input.value)) continue;
            lane.queue().enqueueWrite(lane.placeOf(input.value, 0), std::as_bytes(std::span(inputRows_)));
        }
    }
}

void Executor::placePictureRows(const Span& span, const Task& embedding) {
    Lane& lane = lanes_[embedding.device];
    const Value output = embedding.segment.nodes.back().output;
    for (int row = 0; row < std::ssize(span.places); ++row) {
        const float* picture = span.places[row].picture;
        if (picture == nullptr) continue;
        lane.queue().enqueueWrite(lane.placeOf(output, row), std::as_bytes(std::span(picture, output.width)));
    }
}

void Executor::send(const Task& task, const Batch& batch) {
    Lane& lane = lanes_[task.device];
    for (const Transfer& transfer : task.exports) {
        const int first = firstRowOf(graph(), transfer.tensor, batch);
        if (first == batch.rows()) continue;
        Parcel& parcel = parcels_[transfer.parcel];
        parcel.rows = lane.fetch(wholeOf(graph(), transfer.tensor), first, batch.rows() - first, parcel.space.data());
    }
    for (const Transfer& transfer : task.exports) parcels_[transfer.parcel].ready = lane.flush();
}

void Executor::receive(const Task& task, const Batch& batch) {
    Lane& lane = lanes_[task.device];
    for (const Transfer& transfer : task.imports) {
        const int first = firstRowOf(graph(), transfer.tensor, batch);
        if (first == batch.rows()) continue;
        const Parcel& parcel = parcels_[transfer.parcel];
        lanes_[transfer.source].flush();  // so that it has work while the host goes on
        lanes_[transfer.source].wait(parcel.ready);
        lane.queue().enqueueWrite(lane.placeOf(wholeOf(graph(), transfer.tensor), first), parcel.rows);
    }
}

// A prompt keeps two stages in flight: enough to keep a GPU busy, while progress is true and a stop is quick.
void Executor::runTrunk(const Span& span, const Batch& batch, const StageSink& onStage) {
    const std::vector<Task>& tasks = schedule_.tasks();
    Lane* earlierLane = nullptr;
    Lane::Mark earlier;
    for (size_t index = 0; index < tasks.size() && tasks[index].stage() < graph().headStage(); ++index) {
        const Task& task = tasks[index];
        Lane& lane = lanes_[task.device];
        if (disk_ && (index == 0 || tasks[index - 1].stage() != task.stage()))
            disk_->beginStage(task.stage(), batch.stop);
        receive(task, batch);
        if (task.disk != Task::Disk::None) {
            disk_->run(task, *programs_[index], batch);
        } else if (task.segment.leased) {
            const Program& onHost = *programs_[index++];
            lenders_.at(tasks[index].device).run(task.segment.nodes[0], *programs_[index], onHost, batch);
        } else {
            lane.queue().enqueue(*programs_[index], batch);
        }
        const bool endsStage = index + 1 == tasks.size() || tasks[index + 1].stage() != task.stage();
        if (endsStage && task.stage() == 0) placePictureRows(span, task);
        if (endsStage && disk_) disk_->endStage(task.stage());
        send(task, batch);

        if (!endsStage || (batch.rows() <= kUnpacedRows && (!disk_ || batch.rows() == 1))) continue;
        const Lane::Mark mark = lane.flush();
        if (earlierLane != nullptr) earlierLane->wait(earlier);
        earlierLane = &lane;
        earlier = mark;
        onStage(task.stage());
        Control{batch.stop}.throwIfStopped();
    }
}

void Executor::runHead(Batch batch, const LogitsSink& onLogits) {
    const Task& head = schedule_.tasks().back();
    const bool computes = head.stage() == graph().headStage();
    Lane& lane = lanes_[head.device];
    if (computes) receive(head, batch);

    const Value hidden = graph().trunkOutput();
    const Value logits = graph().logits();
    const std::span<const Token> tokens = batch.tokens;
    for (int first = std::exchange(batch.firstWanted, 0); first < std::ssize(tokens); first += batch.rows()) {
        batch.tokens = tokens.subspan(first, std::min<size_t>(ArenaLayout::kHeadRows, tokens.size() - first));
        const int run = lane.rowBytesOf(hidden) == lane.rowBytesOf(graph().headInput()) ? batch.rows() : 1;
        for (int row = 0; row < batch.rows(); row += run) {
            lane.queue().enqueueCopy(lane.placeOf(hidden, first + row), lane.placeOf(graph().headInput(), row),
                                     (run - 1) * lane.rowBytesOf(hidden) + hidden.width * sizeof(float));
        }
        if (computes) lane.queue().enqueue(*programs_.back(), batch);
        const std::byte* rows = lane.fetch(logits, 0, batch.rows(), logits_.data()).data();
        lane.finish();
        for (int row = 0; row < batch.rows(); ++row) {
            onLogits({reinterpret_cast<const float*>(rows + row * lane.rowBytesOf(logits)), size_t(logits.width)});
        }
    }
}

void Executor::abandon() noexcept {
    for (auto& [device, lender] : lenders_) lender.forgetPass();
    if (disk_) disk_->forgetPass();
    for (Lane& lane : lanes_) lane.abandon();
}

void Executor::run(const Span& span, SequenceState& state, const std::stop_token& stop, const LogitsSink& onLogits,
                   const StageSink& onStage) {
    tokens_.assign(span.tokens.begin(), span.tokens.end());
    for (Token& token : tokens_) token = std::max(token, 0);
    const int rows = static_cast<int>(span.tokens.size());
    const int visible = span.isPicture ? span.firstSlot + rows : 0;
    const Batch batch{tokens_, rows - span.wanted, span.firstSlot, state.caches, stop, visible};
    try {
        writeInputs(span);
        runTrunk(span, batch, onStage);
        runHead(batch, onLogits);
        for (Lane& lane : lanes_) lane.finish();
        for (auto& [device, lender] : lenders_) lender.endPass(batch.rows());
    } catch (...) {
        abandon();
        throw;
    }
    onStage(graph().headStage());
}

}  // namespace dray
