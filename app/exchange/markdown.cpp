#include "app/exchange/markdown.h"

#include <QDateTime>
#include <QRegularExpression>

namespace dray::app {
namespace {

// For titles and names, which were never Markdown.
QString literalLine(const std::string& text) {
    static const QRegularExpression mark(R"(([\\`*_\[\]<>#&~$]))");
    return QString::fromStdString(text).simplified().replace(mark, R"(\\1)");
}

// A reply that was cut short inside a block of code would swallow all that follows it.
QString withFenceClosed(const QString& text) {
    static const QRegularExpression fence(R"(^( {0,3})(`{3,}(?=[^`\n]*$)|~{3,})(.*)$)",
                                          QRegularExpression::MultilineOption);
    QString indent;
    QString open;
    for (const QRegularExpressionMatch& line : fence.globalMatch(text)) {
        if (open.isEmpty()) {
            indent = line.captured(1);
            open = line.captured(2);
        } else if (line.captured(2).startsWith(open) && line.captured(3).trimmed().isEmpty()) {
            open.clear();
        }
    }
    return open.isEmpty() ? text : text + '\n' + indent + open;
}

QString bodyOf(const std::string& text) {
    static const QRegularExpression blankEnds(R"(\A[\r\n]+|(?<![\r\n])[\r\n]+\z)");
    return withFenceClosed(QString::fromStdString(text).remove(blankEnds));
}

QString headingOf(const Message& message) {
    if (message.role != Role::Assistant) return message.role == Role::User ? "## You" : "## System";
    return message.model.empty() ? "## Assistant" : "## Assistant (" + literalLine(message.model) + ')';
}

QString blockOf(const Part& part) {
    switch (part.kind) {
        case Part::Kind::Picture: return "*Picture: " + literalLine(part.attachment.name) + '*';
        case Part::Kind::Document: return "*Attached file: " + literalLine(part.attachment.name) + '*';
        case Part::Kind::Reasoning: return QString("> **Reasoning**\n\n" + bodyOf(part.text)).replace('\n', "\n> ");
        default: return bodyOf(part.text);
    }
}

}  // namespace

std::string toMarkdown(const Conversation& conversation) {
    QStringList blocks{"# " + literalLine(conversation.title.empty() ? "Untitled" : conversation.title),
                       QDateTime::fromMSecsSinceEpoch(conversation.updatedAt).toString("yyyy-MM-dd HH:mm")};
    if (!conversation.settings.systemPrompt.empty())
        blocks << "## System" << bodyOf(conversation.settings.systemPrompt);
    for (const Message* message : conversation.branchTo(conversation.leaf)) {
        if (message->deleted || message->parts.empty()) continue;
        blocks << headingOf(*message);
        for (const Part& part : message->parts) blocks << blockOf(part);
        if (message->status != Status::Complete) blocks << "*This reply was cut short.*";
    }
    return (blocks.join("\n\n") + '\n').toStdString();
}

}  // namespace dray::app
