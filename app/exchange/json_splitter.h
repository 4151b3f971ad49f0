#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "inference/core/units.h"

namespace dray::app {

constexpr size_t kMostItemBytes = 256 * kMiB;

// Cuts JSON of any length into items that can be parsed one at a time: the elements of the outermost array, or of the
// arrays that are members of the outermost object. It checks only the commas between them.
class JsonSplitter {
public:
    struct Item {
        std::string list;  // the key of its array, if that has one
        std::string text;
        int64_t line = 0;  // on which it begins
    };
    using OnItem = std::function<void(const Item&)>;

    // Errors are Fault::BadFile, and start from `origin`.
    JsonSplitter(std::string origin, OnItem onItem, size_t mostBytes = kMostItemBytes);

    void feed(std::string_view text);
    // Returns the JSON with those arrays emptied.
    std::string finish();

private:
    void addToString(char c);
    void addToList(char c);
    void addToFrame(char c);
    void endItem();
    void keep(char c);

    std::string origin_;
    OnItem onItem_;
    size_t mostBytes_;

    std::string frame_;
    std::string key_;  // the frame's latest string
    Item item_;
    int64_t line_ = 1;
    int64_t depth_ = 0;
    int64_t listDepth_ = 0;  // zero outside a list
    bool inString_ = false;
    bool escaped_ = false;
    bool afterComma_ = false;
};

}  // namespace dray::app
