#pragma once

#include <QtQml/qqmlregistration.h>

#include <QUrl>
#include <stop_token>

#include "app/chat/conversation_store.h"

namespace dray::ui {

// Exports and imports, and what is said of them.
class ChatExchange : public QObject {
    Q_OBJECT
    QML_ELEMENT
    QML_UNCREATABLE("ConversationList has it")
    Q_PROPERTY(bool importing MEMBER importing_ NOTIFY changed)
    Q_PROPERTY(QString progress MEMBER progress_ NOTIFY changed)
    Q_PROPERTY(double fraction MEMBER fraction_ NOTIFY changed)
    Q_PROPERTY(QString outcome MEMBER outcome_ NOTIFY changed)  // empty once it is dismissed
    Q_PROPERTY(bool failed MEMBER failed_ NOTIFY changed)

public:
    explicit ChatExchange(app::ConversationStore& store) : store_(store) {}
    ~ChatExchange() override { stopImport(); }

    // An empty `conversation` is all of them. The suffix is "md" or "json".
    Q_INVOKABLE void askToExport(const QString& conversation, const QString& suffix);
    void exportTo(const QString& conversation, const QUrl& file);
    void importFrom(const QUrl& file);
    Q_INVOKABLE void stopImport() { stop_.request_stop(); }

signals:
    void changed();
    void exportDialogRequested(const QString& conversation, const QString& name, const QString& suffix);
    void importDialogRequested();

private:
    void report(const QString& outcome, bool failed);
    void endImport(const app::ImportReport& imported, const std::string& problem);

    app::ConversationStore& store_;
    bool importing_ = false;
    QString progress_;
    double fraction_ = 0;
    QString outcome_;
    bool failed_ = false;
    std::stop_source stop_;
};

}  // namespace dray::ui
