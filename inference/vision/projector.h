#pragma once

#include "inference/formats/model_source.h"
#include "inference/vision/description.h"

namespace dray {

// Whether a checkpoint has an encoder, known to Dray or not.
bool hasEncoder(const ModelSource& checkpoint);

// A checkpoint's encoder, with the keys, tensor names and row order that its projector file would have, or a key
// that says where the order differs. The checkpoint may have been imported. A GGUF file is returned as it is.
ModelSource importProjector(const ModelSource& source);

// Throws unless a file with what `importProjector` gave would be one that llama.cpp reads rightly.
void requireWritable(const ModelSource& projector);

// Throws if the projector is of an unknown kind, or inconsistent.
EncoderDescription describeEncoder(ModelSource projector);

}  // namespace dray
