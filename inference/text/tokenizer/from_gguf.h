#pragma once

namespace dray {

class Metadata;

// Throws Fault::Unsupported if the keys name a kind of tokenizer or a split rule that is unknown. Reads no tokens.
void refuseUnknownTokenizer(const Metadata& metadata);

}  // namespace dray
