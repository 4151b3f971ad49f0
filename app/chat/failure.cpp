#include "app/chat/failure.h"

#include <new>

#include "inference/core/error.h"

namespace dray::app {
namespace {

Remedy remedyFor(Fault fault) {
    switch (fault) {
        case Fault::Placeholder: return Remedy::Download;
        case Fault::ContextFull: return Remedy::MakeRoom;
        case Fault::DeviceLost: return Remedy::UseCpu;
        case Fault::Io:
        case Fault::Stopped: return Remedy::Retry;
        default: return Remedy::ChooseModel;
    }
}

}  // namespace

Failure failureOf(const std::exception& exception) {
    if (const auto* error = dynamic_cast<const Error*>(&exception)) return {error->what(), remedyFor(error->fault())};
    if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) {
        return {"Memory ran out. Close other programs, or choose a smaller model.", Remedy::ChooseModel};
    }
    return {exception.what(), Remedy::Retry};
}

}  // namespace dray::app
