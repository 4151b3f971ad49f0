#include "app/exchange/export_reader.h"

#include <QStringDecoder>
#include <charconv>
#include <nlohmann/json.hpp>

#include "app/exchange/dray_json.h"
#include "app/exchange/json_splitter.h"

namespace dray::app {
namespace {

constexpr size_t kEscapeLength = 6;

// Of the \uXXXX at `at`: 0xD8 for the first half of a character, 0xDC for the second, and otherwise neither.
unsigned halfAt(std::string_view text, size_t at) {
    if (at + kEscapeLength > text.size() || !text.substr(at).starts_with("\\u")) return 0;
    unsigned unit = 0;
    std::from_chars(&text[at + 2], text.data() + at + kEscapeLength, unit, 16);
    return unit >> 8 & 0xFC;
}

// JavaScript cuts titles in the middle of an emoji, and the parser would refuse the half that is left.
std::string withHalvesReplaced(std::string text) {
    for (size_t at = 0; (at = text.find('\\', at)) != std::string::npos;) {
        const unsigned half = halfAt(text, at);
        const bool whole = half == 0xD8 && halfAt(text, at + kEscapeLength) == 0xDC;
        if (!whole && (half == 0xD8 || half == 0xDC)) text.replace(at, kEscapeLength, "\\ufffd");
        at += whole ? 2 * kEscapeLength : 2;
    }
    return text;
}

}  // namespace

nlohmann::json ExportReader::read(const Bundle& bundle, const Bundle::Member& document) const {
    const std::string name = bundle.describe(document);
    std::map<std::string, int64_t> counts;
    JsonSplitter splitter(name, [&](const JsonSplitter::Item& item) {
        const auto hand = [&](const OnValue& handler, const char* noun) {
            if (!handler) return;
            const std::string origin = fmt::format("{} {} of {}, from line {},", noun, ++counts[noun], name, item.line);
            handler(parseJson<nlohmann::json>(withHalvesReplaced(item.text), origin), origin);
        };
        if (item.list.empty() || item.list == kConversationList) hand(onConversation, "Conversation");
        if (item.list == kAttachmentList) hand(onAttachment, "Attachment");
        if (item.list == "folders") hand(onFolder, "Folder");
    });
    std::optional<QStringDecoder> decoder;
    bundle.read(document, [&](std::string_view bytes) {
        if (!decoder) {
            const char16_t opening = bytes.substr(0, 4).find('{') == std::string_view::npos ? u'[' : u'{';
            const auto encoding = QStringConverter::encodingForData(QByteArrayView(bytes), opening);
            decoder = encoding ? QStringDecoder(*encoding) : QStringDecoder();
        }
        if (decoder->isValid()) {
            splitter.feed(QString(decoder->decode(QByteArrayView(bytes))).toStdString());
        } else {
            splitter.feed(bytes);
        }
        onRead(bytes.size());
    });
    return parseJson<nlohmann::json>(withHalvesReplaced(splitter.finish()), name + ", leaving aside its lists,");
}

}  // namespace dray::app
