#include "ui/models/chat_exchange.h"

#include <QLocale>
#include <QRegularExpression>

namespace dray::ui {
namespace {

// A title may hold anything, and a file's name at most 255 bytes.
QString fileNameFrom(const std::string& title) {
    static const QRegularExpression unfit(R"([^\p{L}\p{M}\p{N},'-]+)");
    return QString::fromStdString(title).left(60).replace(unfit, " ").trimmed();
}

}  // namespace

void ChatExchange::askToExport(const QString& conversation, const QString& suffix) {
    const auto chat = std::ranges::find(store_.list(), conversation.toStdString(), &app::ConversationSummary::id);
    const QString name = chat == store_.list().end() ? QString() : fileNameFrom(chat->title);
    emit exportDialogRequested(conversation, name.isEmpty() ? tr("Dray chats") : name, suffix);
}

void ChatExchange::exportTo(const QString& conversation, const QUrl& file) {
    std::vector<app::Id> chosen;
    if (!conversation.isEmpty()) chosen.push_back(conversation.toStdString());
    report(tr("Exporting to %1…").arg(file.fileName()), false);
    store_.exportTo(chosen, file.toLocalFile().toStdString(), [this, file](const std::string& problem) {
        report(problem.empty() ? tr("Exported to %1").arg(file.toLocalFile()) : QString::fromStdString(problem),
               !problem.empty());
    });
}

void ChatExchange::importFrom(const QUrl& file) {
    if (std::exchange(importing_, true)) return;
    stop_ = {};
    progress_ = tr("Reading %1").arg(file.fileName());
    fraction_ = 0;
    report({}, false);
    store_.importFrom(
        file.toLocalFile().toStdString(), stop_.get_token(),
        [this](auto done, auto total) {
            fraction_ = total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0;
            progress_ = tr("%1%").arg(qRound(100 * fraction_));
            emit changed();
        },
        std::bind_front(&ChatExchange::endImport, this));
}

void ChatExchange::endImport(const app::ImportReport& imported, const std::string& problem) {
    importing_ = false;
    QStringList counts;
    const auto count = [&](const QString& words, qint64 number) {
        if (number > 0) counts << words.arg(QLocale().toString(number));
    };
    count(tr("%1 added"), imported.added);
    count(tr("%1 updated"), imported.updated);
    count(tr("%1 already here"), imported.unchanged);
    count(tr("%1 skipped"), imported.skipped);

    const bool failed = !problem.empty() && !stop_.stop_requested();
    QStringList sentences;
    if (failed) sentences << QString::fromStdString(problem);
    if (stop_.stop_requested()) sentences << tr("The import was stopped.");
    if (!counts.isEmpty()) sentences << tr("Chats imported: %1.").arg(counts.join(", "));
    if (imported.skippedMessages > 0) {
        sentences << tr("Messages of kinds that Dray does not show: %1.").arg(imported.skippedMessages);
    }
    if (imported.missingAttachments > 0) {
        sentences << tr("Attachments that the file lacks: %1.").arg(imported.missingAttachments);
    }
    report(sentences.isEmpty() ? tr("That file holds no chats.") : sentences.join(' '), failed);
}

void ChatExchange::report(const QString& outcome, bool failed) {
    outcome_ = outcome;
    failed_ = failed;
    emit changed();
}

}  // namespace dray::ui
