#pragma once

#include "inference/formats/model_source.h"
#include "inference/runtime/inspect.h"

namespace dray {

// All of a summary but `unsupported`. A checkpoint must have been imported.
ModelSummary summaryOf(const ModelSource& source);
// With `unsupported`.
ModelSummary inspectSource(const ModelSource& source);

}  // namespace dray
