#pragma once

#include "inference/backends/vulkan/lowering/context.h"

namespace dray::vulkan::lowering {

// Rows of aligned floats on their way to other forms.
struct Preparation {
    Rows x;
    int width = 0;
    Rows up;  // if given, x is its gate
    std::optional<Activation> activation;
    std::optional<op::Norm> norm;
    Rows addend;  // to the norm
};

void prepare(Context& context, const Preparation& source, const Forms& target);

// A value as a product reads it: in that form, and aligned. It is converted if it is not there yet.
Rows operandOf(Context& context, Value value, Form form, const Window& window);

}  // namespace dray::vulkan::lowering
