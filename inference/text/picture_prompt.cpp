#include "inference/text/picture_prompt.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <random>

#include "inference/core/error.h"

namespace dray {
namespace {

using TextOrigin = PromptText::Origin;

template <typename Variables, typename Visit>
void forEachContent(Variables& variables, const Visit& visit) {
    if (!variables.contains("messages")) return;
    for (auto& message : variables["messages"]) {
        if (message.contains("content")) visit(message["content"]);
    }
}

bool isPicturePart(const Json& part) { return part.contains("type") && part["type"] == "image"; }

size_t countPictureParts(const Json& variables) {
    size_t count = 0;
    forEachContent(variables, [&](const Json& content) {
        if (content.is_array()) count += std::ranges::count_if(content, isPicturePart);
    });
    return count;
}

Json withContentsAsText(Json variables, const std::string& picture) {
    forEachContent(variables, [&](Json& content) {
        if (!content.is_array()) return;
        std::string text;
        for (const Json& part : content) {
            if (isPicturePart(part)) text += picture;
            if (part.contains("text") && part["text"].is_string()) text += part["text"].get_ref<const std::string&>();
        }
        content = text;
    });
    return variables;
}

std::vector<PromptText> cutAtMark(const PromptText& text, std::string_view mark, TextOrigin origin) {
    std::vector<PromptText> parts(1);
    for (const PromptText::Piece& piece : text.pieces) {
        std::string_view rest = piece.text;
        for (size_t at = 0; piece.origin == origin && (at = rest.find(mark)) != std::string_view::npos;) {
            parts.back().append(rest.substr(0, at), origin);
            parts.emplace_back();
            rest.remove_prefix(at + mark.size());
        }
        parts.back().append(rest, piece.origin);
    }
    return parts;
}

// Empty unless the template writes the placeholder for each picture.
std::vector<PromptText> cutAtPlaceholders(const Json& variables, const PromptPictures& pictures, const Render& render) {
    try {
        auto parts = cutAtMark(render(variables), pictures.marks.placeholder, TextOrigin::Template);
        if (parts.size() == pictures.encoded.size() + 1) return parts;
    } catch (const Error& error) {
        if (error.fault() != Fault::BadTemplate) throw;
    }
    return {};
}

// A template that knows only text is given a word that nobody could have typed in each picture's place.
std::vector<PromptText> cutAtStandIns(const Json& variables, const PromptPictures& pictures, const Render& render) {
    std::random_device random;
    const std::string word = fmt::format("{:010}{:010}{:010}", random(), random(), random());
    auto parts = cutAtMark(render(withContentsAsText(variables, word)), word, TextOrigin::Message);
    if (parts.size() != pictures.encoded.size() + 1) {
        fail(Fault::BadTemplate, "The chat template leaves out some of the pictures. Use another template.");
    }
    return parts;
}

size_t hashOfValues(std::span<const float> values) {
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

// Equal pictures get equal tokens, so a sequence knows the pictures that it holds as it knows its text. Two that only
// begin alike do not, since a row's state may depend on the later ones.
Token tokenOfRow(size_t picture, std::span<const float> row) {
    return -1 - static_cast<Token>((3 * picture + hashOfValues(row)) & 0x7FFFFFFF);
}

}  // namespace

std::vector<PromptText> renderAroundPictures(const Json& variables, const PromptPictures& pictures,
                                             const Render& render) {
    if (const size_t count = countPictureParts(variables); count != pictures.encoded.size()) {
        fail(Fault::BadRequest, "The messages have {} pictures, but {} were given.", count, pictures.encoded.size());
    }
    if (pictures.encoded.empty()) return {render(variables)};
    std::vector<PromptText> parts = cutAtPlaceholders(variables, pictures, render);
    const PictureMarks added = parts.empty() ? pictures.marks : PictureMarks{};
    if (parts.empty()) parts = cutAtStandIns(variables, pictures, render);

    std::vector<PromptText> stretches{parts[0]};
    for (size_t index = 0; index < pictures.encoded.size(); ++index) {
        const PictureLayout& layout = pictures.encoded[index]->layout;
        stretches.back().append(added.opening, TextOrigin::Template);
        for (const PictureLayout::Run& run : layout.runs) {
            stretches.back().append(run.before, TextOrigin::Template);
            stretches.emplace_back();
        }
        stretches.back().append(layout.after + added.closing, TextOrigin::Template);
        for (const auto& [text, origin] : parts[index + 1].pieces) stretches.back().append(text, origin);
    }
    return stretches;
}

std::vector<Token> tokensAroundPictures(const Tokenizer& tokenizer, std::span<const PromptText> stretches,
                                        const EncodedPictures& pictures, std::vector<PictureRow>& rows) {
    auto stretch = stretches.begin();
    std::vector<Token> tokens = tokenizer.encode(*stretch);
    for (const auto& picture : pictures) {
        const size_t width = picture->rows.size() / picture->layout.rows();
        const size_t whole = hashOfValues(picture->rows);
        const float* next = picture->rows.data();
        for (const PictureLayout::Run& run : picture->layout.runs) {
            for (int row = 0; row < run.rows; ++row, next += width) {
                rows.push_back({next, row, run.rows, run.columns});
                tokens.push_back(tokenOfRow(whole, {next, width}));
            }
            std::ranges::copy(tokenizer.encode(*++stretch), std::back_inserter(tokens));
        }
    }
    return tokens;
}

size_t countPictureRows(std::span<const Token> tokens) {
    return std::ranges::count_if(tokens, [](Token token) { return token < 0; });
}

Json withContentsAsParts(Json variables) {
    forEachContent(variables, [](Json& content) {
        if (content.is_string()) content = Json::array({{{"type", "text"}, {"text", content}}});
    });
    return variables;
}

}  // namespace dray
