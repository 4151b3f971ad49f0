#include "ui/desktop/language.h"

#include <QGuiApplication>
#include <QLibraryInfo>
#include <QLocale>

#include "app/settings/folders.h"

namespace dray::ui {

Language::Language() {
    const QString folder = QString::fromStdString((app::historyFile().parent_path() / "translations").string());
    for (const QString& name : QLocale().uiLanguages()) {
        const QLocale locale(name);
        if (own_.load(locale, "dray", "_", folder) || own_.load(locale, "dray", "_", ":/translations")) {
            if (qt_.load(locale, "qtbase", "_", QLibraryInfo::path(QLibraryInfo::TranslationsPath))) {
                QCoreApplication::installTranslator(&qt_);
            }
            QCoreApplication::installTranslator(&own_);
            QGuiApplication::setLayoutDirection(locale.textDirection());
            return;
        }
        if (locale.language() == QLocale::English) return;
    }
}

}  // namespace dray::ui
