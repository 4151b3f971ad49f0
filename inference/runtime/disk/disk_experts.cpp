#include "inference/runtime/disk/disk_experts.h"

#include <algorithm>
#include <numeric>

#include "inference/core/error.h"

namespace dray {

DiskExperts::DiskExperts(const Graph& graph, const Placement& placement, Lane& host, WeightReader& reader)
    : graph_(graph),
      host_(host),
      reader_(reader),
      plannedBytes_(placement.shelfBytes),
      shelf_(placement.shelfBytes, [&host](uint64_t bytes) { return host.backend().allocate(bytes); }) {
    for (int stage = 0; stage < graph.stageCount(); ++stage) {
        const std::optional<ExpertSet> experts = ExpertSet::of(graph, stage, host.backend());
        if (!experts || !placement.leavesExpertsOnDisk(stage)) continue;
        layers_.emplace(stage, Layer{*experts, shelf_.addLayer(experts->count, experts->slotBytes)});
        leastBytes_ = std::max(leastBytes_, experts->leastShelfBytes());
    }
}

void DiskExperts::allowGrowth(int64_t bytes) {
    const int64_t wanted = std::max<int64_t>(0, static_cast<int64_t>(shelf_.heldBytes()) + bytes);
    shelf_.setLimit(std::min(plannedBytes_, std::max<uint64_t>(leastBytes_, wanted)));
}

void DiskExperts::addTo(DiskUse& use) const {
    use.hits += use_.hits;
    use.misses += use_.misses;
    use.bytesMissed += use_.bytesMissed;
}

// Enough to keep the disk busy through a long prompt's attention, and little of the shelf.
size_t DiskExperts::loansAhead() const {
    const ExpertSet& set = layer_->experts;
    return std::max<size_t>(set.used, std::min<uint64_t>(plannedBytes_ / 8, kGiB) / set.slotBytes);
}

bool DiskExperts::startReading(Loan& loan, WeightReader::Urgency urgency) {
    loan.buffer = shelf_.admit(layer_->number, loan.expert);
    if (loan.buffer == nullptr) return false;
    const ExpertSet& set = layer_->experts;
    const auto matrix = [&](size_t index) {
        return WeightReader::Matrix{
            &graph_.weights()[set.matrices[index]].weight, loan.expert, {loan.buffer, set.offsetsInSlot[index]}};
    };
    loan.arrival = reader_.submit(std::array{matrix(0), matrix(1), matrix(2)}, urgency);
    return true;
}

void DiskExperts::giveBack(Loan& loan) {
    if (loan.buffer != nullptr)
        shelf_.release(layer_->number, loan.expert, !loan.arrival || reader_.settle(loan.arrival));
    loan = {loan.expert};
}

void DiskExperts::guess(const Node& route, const Batch& batch) {
    const int first = batch.firstRowOf(route);
    layer_ = &layers_.at(route.stage);
    const std::vector<int> votes = host_.tally(route.output, first, batch.rows(), layer_->experts.count);
    const bool alone = batch.rows() - first == 1;
    for (const int expert : likeliestFirst(votes, route, first)) {
        if (guesses_.size() == loansAhead()) break;
        if (shelf_.holds(layer_->number, expert)) continue;
        Loan& loan = guesses_.emplace_back(Loan{expert});
        if (!startReading(loan, alone ? WeightReader::Urgency::Idly : WeightReader::Urgency::Soon)) break;
    }
}

// By votes, and then as the first row ranks them.
std::vector<int> DiskExperts::likeliestFirst(std::span<const int> votes, const Node& route, int row) const {
    std::vector<float> ranked(layer_->experts.used);
    const Place place = host_.placeOf(route.output, row);
    place.buffer->read(place.offset, std::as_writable_bytes(std::span(ranked)));
    std::vector<int> experts;
    for (int expert = 0; expert < std::ssize(votes); ++expert) {
        if (votes[expert] > 0) experts.push_back(expert);
    }
    std::ranges::sort(experts, {}, [&](int expert) {
        return std::tuple(-votes[expert], std::ranges::find(ranked, static_cast<float>(expert)), expert);
    });
    return experts;
}

void DiskExperts::request(const Node& experts, const Batch& batch) {
    const int first = batch.firstRowOf(experts);
    layer_ = &layers_.at(experts.stage);
    const ExpertSet& set = layer_->experts;
    const std::vector<int> choices = host_.tally(experts.inputs[1], first, batch.rows(), set.count);
    shelf_.record(layer_->number, choices, batch.rows() - first);
    int64_t bytesEach = 0;
    for (const WeightId id : set.matrices) bytesEach += graph_.weights()[id].weight.bytes() / set.count;

    for (int expert = 0; expert < set.count; ++expert) {
        if (choices[expert] == 0) continue;
        const auto guessed = std::ranges::find(guesses_, expert, &Loan::expert);
        const Loan& loan =
            loans_.emplace_back(guessed != guesses_.end() ? std::exchange(*guessed, {expert})
                                                          : Loan{expert, shelf_.take(layer_->number, expert)});
        const bool hit = loan.buffer != nullptr && !loan.arrival;
        ++(hit ? use_.hits : use_.misses);
        use_.bytesMissed += hit ? 0 : bytesEach;
    }
    for (const Loan& wrong : guesses_) {
        if (wrong.arrival) reader_.drop(wrong.arrival);
    }
    readAhead();
}

void DiskExperts::readAhead() {
    const auto isRead = [](const Loan& loan) { return loan.arrival != nullptr; };
    size_t ahead = std::ranges::count_if(std::span(loans_).subspan(computed_, asked_ - computed_), isRead);
    for (; asked_ < loans_.size() && ahead < loansAhead(); ++asked_) {
        Loan& loan = loans_[asked_];
        if (loan.arrival) reader_.hasten(loan.arrival);
        if (loan.buffer == nullptr && !startReading(loan, WeightReader::Urgency::Now)) return;
        ahead += isRead(loan) ? 1 : 0;
    }
}

// A very small shelf can be full of wrong guesses, and of experts whose turn comes later.
void DiskExperts::makeRoomForNext() {
    readAhead();
    for (size_t index = 0; asked_ == computed_ && index < guesses_.size(); ++index) {
        giveBack(guesses_[index]);
        readAhead();
    }
    for (size_t last = loans_.size() - 1; asked_ == computed_; --last) {
        if (last == computed_) fail(Fault::OutOfMemory, "RAM has no room for even one expert.");
        giveBack(loans_[last]);
        readAhead();
    }
}

bool DiskExperts::isThere(const Loan& loan) const { return !loan.arrival || reader_.hasEnded(loan.arrival); }

LeasedExpert DiskExperts::await(const Loan& loan, const std::stop_token& stop) {
    if (loan.arrival) reader_.wait(loan.arrival, stop);
    return layer_->experts.leaseAt({loan.buffer, 0}, loan.expert);
}

// Whatever is there goes together, unless the disk would meanwhile run out of work.
void DiskExperts::runInOrder(const Program& program, Batch batch) {
    while (computed_ < loans_.size()) {
        makeRoomForNext();
        const size_t end = asked_ == loans_.size() ? asked_ : std::min(asked_, computed_ + 1 + loansAhead() / 4);
        std::vector<LeasedExpert> leases{await(loans_[computed_], batch.stop)};
        for (size_t next = computed_ + 1; next < end && isThere(loans_[next]); ++next) {
            leases.push_back(await(loans_[next], batch.stop));
        }
        batch.experts = leases;
        batch.addsToOutput = computed_ > 0;
        host_.queue().enqueue(program, batch);
        for (size_t count = leases.size(); count > 0; --count) giveBack(loans_[computed_++]);
    }
}

// For one row. Each expert's term is set aside, and they are added in their usual order.
void DiskExperts::runAsTheyCome(const Node& experts, const Program& program, Batch batch) {
    const Place output = host_.placeOf(experts.output, batch.rows() - 1);
    const size_t width = experts.output.width;
    std::vector<float> terms(loans_.size() * width);
    std::vector<size_t> left(loans_.size());
    std::iota(left.begin(), left.end(), 0);
    while (!left.empty()) {
        auto next = std::ranges::find_if(left, [&](size_t index) { return isThere(loans_[index]); });
        if (next == left.end()) next = left.begin();
        const LeasedExpert lease = await(loans_[*next], batch.stop);
        batch.experts = {&lease, 1};
        host_.queue().enqueue(program, batch);
        output.buffer->read(output.offset, std::as_writable_bytes(std::span(terms).subspan(*next * width, width)));
        left.erase(next);
    }
    for (size_t at = width; at < terms.size(); at += width) {
        for (size_t column = 0; column < width; ++column) terms[column] += terms[at + column];
    }
    output.buffer->write(output.offset, std::as_bytes(std::span(terms).first(width)));
}

void DiskExperts::run(const Node& experts, const Program& program, Batch batch) {
    if (loans_.empty()) request(experts, batch);
    const bool alone = batch.rows() - batch.firstRowOf(experts) == 1 && asked_ == loans_.size();
    if (alone && !std::ranges::all_of(loans_, std::bind_front(&DiskExperts::isThere, this))) {
        runAsTheyCome(experts, program, std::move(batch));
    } else {
        runInOrder(program, std::move(batch));
    }
    endLayer();
}

void DiskExperts::endLayer() {
    for (std::vector<Loan>* loans : {&guesses_, &loans_}) {
        for (const Loan& loan : *loans) {
            if (loan.arrival) reader_.drop(loan.arrival);
        }
        for (Loan& loan : *loans) giveBack(loan);
        loans->clear();
    }
    computed_ = asked_ = 0;
}

}  // namespace dray
