#pragma once

#include <QTimer>

namespace dray::ui {

// Stops the text cursor's blinking ten seconds after the last key or click, so that an idle window draws nothing.
class RestingCursor : public QObject {
public:
    RestingCursor();
    ~RestingCursor() override;

    void watch(QObject& window) { window.installEventFilter(this); }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    int flashTime_;
    QTimer rest_;
};

}  // namespace dray::ui
