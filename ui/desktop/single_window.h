#pragma once

#include <QLocalServer>
#include <functional>

namespace dray::ui {

// Keeps a user to one window for each data folder. Its socket has an abstract name, which goes with its process.
class SingleWindow {
public:
    // False if another process has the window. That one is then asked to come forward, and given `file`.
    bool claim(const QString& file);
    void onLaunch(const std::function<void(const QString& file)>& answer);

private:
    QLocalServer server_;
};

}  // namespace dray::ui
