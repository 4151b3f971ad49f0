#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "app/chat/chat_engine.h"

namespace dray::app {

// The latest loads, timings and failures, for a bug report. Any thread may use it.
class Journal {
public:
    void add(const std::string& line);
    std::string text() const;

private:
    mutable std::mutex mutex_;
    std::deque<std::string> lines_;
};

// The same engine, which tells `journal` what it does, and nothing of what is said.
std::unique_ptr<ChatEngine> withJournal(std::unique_ptr<ChatEngine> engine, Journal& journal);

}  // namespace dray::app
