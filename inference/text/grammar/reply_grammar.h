#pragma once

#include <optional>

#include "inference/text/grammar/constraint.h"
#include "inference/text/reply_demands.h"

namespace dray {

// For a whole reply: any reasoning, and then an answer or calls. None if nothing is demanded and no tool is strict.
// Throws Fault::BadRequest for a schema that cannot be enforced.
std::optional<Constraint> constraintFor(const TextModel& model, const ReplyFormat& format, const ReplyDemands& demands);

}  // namespace dray
