#pragma once

#include <QByteArray>
#include <vector>

#include "app/server/body.h"
#include "inference/vision/picture.h"

// From a request's messages and tools to a chat template's. All of this throws Refusal.
namespace dray::server {

struct SentPicture {
    QByteArray bytes;
    std::string name;  // its place in the request
    Size size;
    Detail detail = Detail::Medium;
};

Json readMessages(const Fields& body, std::vector<SentPicture>& pictures);
Json readTools(const Fields& body);

}  // namespace dray::server
