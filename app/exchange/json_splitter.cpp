#include "app/exchange/json_splitter.h"

#include <utility>

#include "inference/core/error.h"

namespace dray::app {
namespace {

bool isJsonSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

int64_t nestingOf(char c) { return c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0; }

}  // namespace

JsonSplitter::JsonSplitter(std::string origin, OnItem onItem, size_t mostBytes)
    : origin_(std::move(origin)), onItem_(std::move(onItem)), mostBytes_(mostBytes) {}

void JsonSplitter::feed(std::string_view text) {
    for (const char c : text) {
        if (c == '\n') ++line_;
        if (inString_) {
            addToString(c);
        } else {
            inString_ = c == '"';
            depth_ += nestingOf(c);
            listDepth_ > 0 ? addToList(c) : addToFrame(c);
        }
    }
}

void JsonSplitter::addToString(char c) {
    keep(c);
    if (!std::exchange(escaped_, false)) {
        escaped_ = c == '\\';
        inString_ = c != '"';
    }
    if (inString_ && listDepth_ == 0) key_ += c;
}

void JsonSplitter::addToList(char c) {
    if (depth_ < listDepth_) {
        if (afterComma_ || !item_.text.empty()) endItem();
        listDepth_ = 0;
        afterComma_ = false;
        keep(c);
    } else if (depth_ == listDepth_ && c == ',') {
        endItem();
        afterComma_ = true;
    } else if (!item_.text.empty() || !isJsonSpace(c)) {
        if (item_.text.empty()) item_.line = line_;
        keep(c);
    }
}

void JsonSplitter::addToFrame(char c) {
    if (frame_.empty() && isJsonSpace(c)) return;
    if (frame_.empty() && c != '[' && c != '{') {
        fail(Fault::BadFile, "{} is neither JSON nor a ZIP file. Dray imports its own JSON and ChatGPT's export.",
             origin_);
    }
    if (!frame_.empty() && depth_ <= nestingOf(c) && !isJsonSpace(c)) {
        fail(Fault::BadFile, "{} is not valid JSON: it goes on after its end, at line {}.", origin_, line_);
    }
    keep(c);
    if (c == '"') key_.clear();
    if (c == '[' && depth_ <= 2) {
        listDepth_ = depth_;
        item_.list = key_;
    }
}

void JsonSplitter::endItem() {
    if (item_.text.empty()) {
        fail(Fault::BadFile, "{} is not valid JSON: it has a comma too many, at line {}.", origin_, line_);
    }
    onItem_(item_);
    item_.text.clear();
}

void JsonSplitter::keep(char c) {
    std::string& text = listDepth_ > 0 ? item_.text : frame_;
    if (text.size() == mostBytes_) {
        fail(Fault::BadFile, "{} has a conversation or attachment of more than {}, which is the limit, at line {}.",
             origin_, describeBytes(mostBytes_), line_);
    }
    text += c;
}

std::string JsonSplitter::finish() {
    if (frame_.empty()) fail(Fault::BadFile, "{} is empty.", origin_);
    if (depth_ > 0)
        fail(Fault::BadFile, "{} is cut short, or a bracket or quotation mark is missing from it.", origin_);
    return std::move(frame_);
}

}  // namespace dray::app
