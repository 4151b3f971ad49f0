#pragma once

#include <QLockFile>
#include <filesystem>
#include <string>

namespace dray::app {

// Lies on the disk while a model loads. If a driver or the kernel ends the process, it is left behind, until that
// model is next loaded. Where it cannot be written, loading goes on without it.
class LoadMark {
public:
    explicit LoadMark(const std::string& model);
    ~LoadMark();

    static bool leftBehind(const std::string& model);

private:
    QString file_;
    QLockFile alive_;  // tells a load in another window from one that died
};

}  // namespace dray::app
