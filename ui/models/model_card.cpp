#include "ui/models/model_card.h"

#include <QRegularExpression>

#include "ui/models/transcript.h"

namespace dray::ui {
namespace {

constexpr size_t kLongestCard = 64 << 10;  // even as one block, this is laid out in a moment
constexpr int kBlocksAFrame = 2;

void dropTags(markdown::Spans& spans) {
    static const QRegularExpression kTag(
        R"(<!--.*?-->|</?(?:a|b|big|blockquote|br|center|code|details|div|em|font|h[1-6]|hr|i|img|li|ol|p|picture|pre|)"
        R"(small|source|span|strong|sub|summary|sup|table|tbody|td|th|thead|tr|u|ul|video)(?:\s[^<>]*)?/?>)",
        QRegularExpression::CaseInsensitiveOption | QRegularExpression::DotMatchesEverythingOption);
    static const QRegularExpression kGap(R"(\s{2,})");
    for (markdown::Span& span : spans) {
        if ((span.style & markdown::Span::Code) != 0 || !span.text.contains(kTag)) continue;
        span.text.replace(kTag, " ").replace(kGap, " ");
        if (&span == &spans.first() && span.text.startsWith(' ')) span.text.remove(0, 1);
    }
}

}  // namespace

QVariantList ModelCard::parse(const std::string& card) {
    QVariantList blocks;
    for (TranscriptRow& row :
         Transcript::rowsOfBlocks(markdown::parse(std::string_view(card).substr(0, kLongestCard)))) {
        dropTags(row.block.spans);
        for (markdown::Cell& cell : row.block.cells) dropTags(cell.spans);
        const bool prose = row.kind == Transcript::Paragraph || row.kind == Transcript::Heading;
        if (!prose || !row.text().trimmed().isEmpty()) blocks.append(QVariant::fromValue(row));
    }
    return blocks;
}

void ModelCard::show(const QVariantList& blocks) {
    blocks_ = blocks;
    assign({});
    emit grown();
}

void ModelCard::showMore() {
    assign(blocks_.mid(0, rowCount() + kBlocksAFrame));
    emit grown();
}

}  // namespace dray::ui
