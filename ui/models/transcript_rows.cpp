// Which rows a message has.

#include <algorithm>

#include "ui/models/transcript.h"

namespace dray::ui {
namespace {

using markdown::Block;

Transcript::Kind kindOf(const Block& block) {
    switch (block.kind) {
        case Block::Kind::Heading: return Transcript::Heading;
        case Block::Kind::Code: return Transcript::Code;
        case Block::Kind::TableHead: return Transcript::TableHead;
        case Block::Kind::TableRow: return Transcript::TableRow;
        case Block::Kind::Rule: return Transcript::Rule;
        default: return Transcript::Paragraph;
    }
}

Block plainBlock(const QString& text) { return {.spans = {{text}}}; }

bool hasPart(const app::Message& message, app::Part::Kind kind) {
    return std::ranges::find(message.parts, kind, &app::Part::kind) != message.parts.end();
}

}  // namespace

Transcript::Rows Transcript::rowsOfBlocks(const QList<Block>& blocks) {
    Rows rows;
    const auto add = [&rows](TranscriptRow row) {
        row.quotesAbove = rows.isEmpty() ? 0 : rows.last().quoteDepth();
        rows.append(std::move(row));
    };
    for (const Block& block : blocks) {
        TranscriptRow row{.kind = kindOf(block), .block = block};
        if (row.kind != Code) {
            add(std::move(row));
            continue;
        }
        row.block.spans.clear();
        for (const auto& piece : markdown::Listing::cut(block.language, markdown::plainText(block.spans))) {
            row.listing = piece;
            add(row);
            row.block.marker.clear();
        }
    }
    return rows;
}

Transcript::Rows Transcript::rowsOf(const app::Message& message) {
    const QString id = QString::fromStdString(message.id);
    Rows rows;
    if (message.deleted) {
        rows << TranscriptRow{.kind = Deleted};
    } else if (message.role != app::Role::Assistant) {
        rows = questionRowsOf(message, id == editing_);
    } else {
        rows = id == editing_ ? Rows{TranscriptRow{.kind = Editor}} : replyRowsOf(message);
    }
    rows.first().first = true;
    if (message.id == horizon_) rows.prepend(TranscriptRow{.kind = Horizon});
    for (TranscriptRow& row : rows) row.message = id;
    return rows;
}

Transcript::Rows Transcript::questionRowsOf(const app::Message& question, bool edited) {
    Rows rows;
    if (hasPart(question, app::Part::Kind::Picture)) rows << TranscriptRow{.kind = Pictures};
    if (hasPart(question, app::Part::Kind::Document)) rows << TranscriptRow{.kind = Documents};
    if (edited) return rows << TranscriptRow{.kind = Editor};
    const QString text = QString::fromStdString(question.text()).trimmed();
    if (rows.isEmpty() || !text.isEmpty()) rows << TranscriptRow{.kind = User, .block = plainBlock(text)};
    return rows << TranscriptRow{.kind = QuestionActions};
}

Transcript::Rows Transcript::replyRowsOf(const app::Message& reply) {
    const app::Turn* turn = chat_.turnFor(reply.id);
    Rows rows = reasoningRowsOf(reply);
    const bool growing = turn != nullptr && turn->phase == app::Turn::Phase::Writing;
    rows += rowsOfBlocks(growing ? stream_.parse(reply.text()) : markdown::parse(reply.text()));
    if (turn != nullptr) {
        const bool begun = growing || turn->phase == app::Turn::Phase::Thinking;
        if (!begun || rows.isEmpty()) rows << TranscriptRow{.kind = Waiting};
        return turn->disk ? rows << TranscriptRow{.kind = DiskUse} : rows;
    }
    if (reply.status == app::Status::Failed) rows << TranscriptRow{.kind = Failure};
    return rows << TranscriptRow{.kind = Footer};
}

Transcript::Rows Transcript::reasoningRowsOf(const app::Message& reply) const {
    if (!hasPart(reply, app::Part::Kind::Reasoning)) return {};
    const TranscriptRow fold{.kind = Reasoning, .expanded = unfolded_.contains(reply.id)};
    if (!fold.expanded) return {fold};
    const QString thoughts = QString::fromStdString(reply.text(app::Part::Kind::Reasoning)).trimmed();
    return {fold, TranscriptRow{.kind = Thoughts, .block = plainBlock(thoughts)}};
}

}  // namespace dray::ui
