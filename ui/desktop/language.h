#pragma once

#include <QTranslator>

namespace dray::ui {

// While it lives, the window speaks the first of the user's languages that has a translation: dray_LANGUAGE.qm, in
// the data folder's "translations" or built in. One that is written from right to left mirrors the layout.
class Language {
public:
    Language();

private:
    QTranslator own_;
    QTranslator qt_;  // for Qt's dialogs and the names of keys
};

}  // namespace dray::ui
