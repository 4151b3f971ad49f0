#pragma once

#include <stdexcept>
#include <string>

#include "inference/core/json.h"

namespace dray::server {

// An error as a client is told it.
class Refusal : public std::runtime_error {
public:
    Refusal(int httpStatus, const std::string& message, std::string field = {}, std::string reason = {})
        : std::runtime_error(message), status(httpStatus), param(std::move(field)), code(std::move(reason)) {}

    Json toJson() const;

    int status;
    std::string param;
    std::string code;
};

Refusal refusalFor(const std::exception& exception);

// Throws a 400 that begins with the field's name.
[[noreturn]] void refuseField(const std::string& field, std::string_view problem);

}  // namespace dray::server
